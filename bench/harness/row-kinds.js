// The shapes that many rows share. Those with no target are run once, to keep the whole benchmark short.
const { PLAIN_DRAIN, SHORT_DRAIN } = require('./entries');
const { flatMemory, linearTime, ratioToSidekiq } = require('./targets');

/** A drain with something that Sidekiq lacks, beside Sidekiq's plain drain. */
function featureRow(title, settings) {
  const entries = { pillion: { ...SHORT_DRAIN, ...settings }, sidekiq: PLAIN_DRAIN };
  return { title: `${title} †`, runs: 1, entries, targets: [ratioToSidekiq] };
}

/** The same drain for both, with backlogs that take each a few seconds. */
function loadRow(title, settings, sidekiqJobs = 40_000) {
  const pillion = { ...SHORT_DRAIN, ...settings };
  return {
    title,
    runs: 1,
    entries: { pillion, sidekiq: { ...pillion, jobs: sidekiqJobs } },
    targets: [ratioToSidekiq],
  };
}

/** Pillion with a backlog, and with a tenth of it. */
function growthRow(backlog, settings, timeTargets = [linearTime('rate')]) {
  const [small, large] = [settings.jobs / 10, settings.jobs].map((jobs) => jobs.toLocaleString('en'));
  return {
    title: `Ten times ${backlog}: ${large} jobs against ${small}`,
    shown: ['rate', 'memory'],
    entries: { tenth: { contender: 'pillion', ...settings, jobs: settings.jobs / 10 }, pillion: settings },
    targets: [...timeTargets, flatMemory],
  };
}

module.exports = { featureRow, growthRow, loadRow };
