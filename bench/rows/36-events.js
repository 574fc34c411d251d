const { ratioToSidekiq } = require('../harness/targets');

const settings = { scenario: 'enqueue', seconds: 1 };

module.exports = {
  title: 'Publish to 10 subscribers, in jobs (Sidekiq: plain enqueues)',
  runs: 1,
  // Each publish counts as a bulk of 10. GitLab makes one enqueue for each subscriber, after validating the event.
  entries: {
    pillion: { ...settings, callers: 50, bulk: 10, asEvent: true },
    sidekiq: { ...settings, callers: 5 },
  },
  targets: [ratioToSidekiq],
};
