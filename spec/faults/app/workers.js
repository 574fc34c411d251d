// The application under test. It sets no option of the process but those that turn organizations on.
const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const pillion = require('pillion');
const { now, openLedger } = require('./ledger');
const { CONCURRENCY_LIMIT, ITEMS, RATE_LIMIT } = require('./terms');

const { ApplicationWorker, CronjobWorker, IterableWorker, organizationIdOf, worker } = pillion;
const write = openLedger('runs');
const performanceOrigin = now() - performance.now();
let runs = 0;

class PlannedFailure extends Error {}

pillion.configure({ database: { url: process.env.DATABASE_URL }, organizations: true });
pillion.onError((error) => error instanceof PlannedFailure || console.error(Math.round(now()), String(error)));

function describeRun(job, fields) {
  return {
    startedAt: now(),
    id: ++runs,
    kind: job.worker.name,
    jid: job.jid,
    attempt: job.attempt,
    organization: organizationIdOf(job),
    lease: job.source.exchange.lease,
    slotAt: performanceOrigin + job.startedAt,
    ...fields,
  };
}

/** Records a run that takes no time. */
function recordInstant(job, fields) {
  write([{ ...describeRun(job, fields), endedAt: now(), outcome: 'done' }]);
}

/** Records the start of `work` and, if the process lives to see it, the end. */
async function record(job, fields, work) {
  const run = describeRun(job, fields);
  let outcome = 'done';
  write([run]);
  try {
    await work();
  } catch (error) {
    outcome = error instanceof PlannedFailure ? 'failed' : 'aborted';
    throw error;
  } finally {
    write([{ id: run.id, endedAt: now(), outcome, wasAborted: job.isAborted }]);
  }
}

function declare(name, options, workerClass) {
  const common = { name, featureCategory: 'faults', urgency: 'low', idempotent: true, queue: 'mixed' };
  return [name, worker({ ...common, ...options })(workerClass)];
}

const performing = (perform, Base = ApplicationWorker) =>
  class extends Base {
    perform(...args) {
      return perform(this.job, ...args);
    }
  };

const instant = () => performing((job) => recordInstant(job));
const lasting = (ms) => performing((job, key) => record(job, { key }, () => sleep(ms)));

const failing = performing((job, failures) =>
  record(job, {}, () => {
    if (job.attempt <= failures) throw new PlannedFailure();
  }),
);

const fileOf = (name) => `${process.env.LEDGER}/${process.pid}.${name}`;

/** Whether the rig has given this process an order, which the job that asks then has to carry out. */
function takesOrder(order) {
  if (!fs.existsSync(fileOf(order))) return false;
  fs.renameSync(fileOf(order), fileOf(`${order}.taken`));
  return true;
}

// Frozen from inside a batch, a process has jobs claimed ahead, and none between its last check and its handler.
const plain = performing((job) => {
  recordInstant(job);
  if (takesOrder('freeze')) process.kill(process.pid, 'SIGSTOP');
});

/** Lasts a while, or until the load is over. It does not read its signal, so that it ends as a finished job does. */
async function linger(seconds, isCutShort = () => false) {
  const isOver = () => isCutShort() || fs.existsSync(`${process.env.LEDGER}/load-is-over`);
  for (let turn = 0; turn < seconds * 10 && !isOver(); turn++) await sleep(100);
}

// On order, it outlasts the liveness timeout and the shutdown timeout. It then ends while its second run holds the
// cookie, and equal jobs keep coming: if the first run freed that cookie, one of them would overlap the second.
const slow = performing(async (job, key) => {
  const isOrdered = takesOrder('linger');
  await record(job, { key }, async () => {
    if (isOrdered) {
      await linger(60, () => job.isAborted);
      await linger(1.5);
    } else if (job.wasRecovered) {
      await linger(6);
    }
  });
  if (isOrdered) fs.rmSync(fileOf('linger.taken'), { force: true });
});

const cron = performing((job, key, firedAt) => recordInstant(job, { key, firedAt }), CronjobWorker);

class Iterable extends IterableWorker {
  *iterate(last = 0) {
    for (let item = last + 1; item <= ITEMS; item++) yield [item, item];
  }

  eachIteration(item) {
    return record(this.job, { item }, () => sleep(item === ITEMS / 2 ? 600 : 10));
  }
}

module.exports = Object.fromEntries([
  declare('plain', { queue: 'bulk' }, plain),
  declare('not_idempotent', { idempotent: false }, lasting(5)),
  declare('scheduled', {}, instant()),
  declare('failing', { retry: 2, retryIn: () => 1 }, failing),
  declare('until_executing', { deduplicate: 'until_executing' }, lasting(50)),
  declare('until_executed', { deduplicate: { strategy: 'until_executed', rescheduleOnce: true } }, lasting(50)),
  declare('limited', { concurrencyLimit: { limit: CONCURRENCY_LIMIT, per: ({ args }) => args[0] } }, lasting(60)),
  declare('rate_limited', { rateLimit: RATE_LIMIT }, instant()),
  declare('iterable', {}, Iterable),
  declare('slow', { deduplicate: 'until_executed' }, slow),
  declare('cron', { queue: 'cronjob' }, cron),
]);
