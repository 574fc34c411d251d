// Enqueues the mixed load until TERM, and records what each enqueue was told.
// Arguments: the seed, and how many plain jobs to send a second.
const { setTimeout: sleep } = require('node:timers/promises');
const { close, defaultInstance, EnqueueError, withContext } = require('pillion');
const { now, openLedger } = require('./ledger');
const { seededRandom } = require('./random');
const { MAINTENANCE_MS, ORGANIZATIONS, RATE_LIMIT } = require('./terms');
const workers = require('./workers');

const [seed, plainPerSecond] = process.argv.slice(2).map(Number);
const TICK_MS = 100;
// With more waiting, the jobs would sit out the faults in their queues.
const MAX_BACKLOG = { bulk: 2 * plainPerSecond, mixed: 30 };

const write = openLedger('enqueues');
const random = seededRandom(`load ${seed}`);
const records = [];
const underWay = new Set();
let plainUnderWay = 0;
let isStopping = false;

function enqueue(kind, { args = [], key, delay, organizationId = random.pick([undefined, ...ORGANIZATIONS]) } = {}) {
  const beganAt = now();
  const Worker = workers[kind];
  const sent = withContext({ organizationId }, () =>
    delay ? Worker.performIn(delay, ...args) : Worker.performAsync(...args),
  );
  const recorded = sent
    .then(
      (jid) => ({ jid, outcome: jid ? 'acknowledged' : 'duplicate' }),
      (error) => {
        if (!(error instanceof EnqueueError)) throw error;
        return { jid: error.jids[0], outcome: error.outcome };
      },
    )
    .then(({ jid, outcome }) => {
      records.push({ kind, jid, key, outcome, beganAt, endedAt: now() });
      underWay.delete(recorded);
      return outcome;
    });
  underWay.add(recorded);
  return recorded;
}

/** A key is in use for only a moment, so that a swallowed job is not covered up by a later equal one. */
function enqueueEqualJobs(kind, tick) {
  const group = Math.floor(tick / 4);
  const key = `${group}`;
  return enqueue(kind, { args: [key], key, organizationId: ORGANIZATIONS[group % ORGANIZATIONS.length] });
}

/** Redis may be down. The load then goes on, to meet the outage. */
function backlogOf(queue) {
  return defaultInstance()
    .redis.run((redis) => redis.llen(`queue:${queue}`))
    .catch(() => 0);
}

async function enqueueMixed(tick) {
  // No organization, or it would hold up maintenance.
  void enqueue('slow', { args: [`${tick % 20}`], organizationId: null });
  if ((await backlogOf('mixed')) > MAX_BACKLOG.mixed) return;
  void enqueue('not_idempotent');
  void enqueue('scheduled', { delay: random.between(1, 30) / 10 });
  void enqueueEqualJobs('until_executing', tick);
  void enqueueEqualJobs('until_executed', tick);
  if (tick % 2 === 0) void enqueue('failing', { args: [random.pick([1, 1, 1, 2, 3])] });
  if (tick % 10 === 5) void enqueue('iterable');
  // These two come in bursts, to press on their limits.
  if (tick % 10 === 0) for (let n = 0; n < 8; n++) void enqueue('limited', { args: [`${tick % 30}`] });
  if (tick % 20 === 2) for (let n = 0; n < 1.5 * RATE_LIMIT.limit; n++) void enqueue('rate_limited');
}

async function enqueuePlain() {
  if ((await backlogOf('bulk')) + plainUnderWay > MAX_BACKLOG.bulk) return;
  const count = (plainPerSecond * TICK_MS) / 1000;
  // In maintenance each job waits for PostgreSQL, and may be buffered many times. More of them would set the pace.
  const usual = random.pick([null, null, ...ORGANIZATIONS.slice(MAINTENANCE_MS.length)]);
  const enqueueOne = (_, n) => enqueue('plain', { organizationId: n % 25 === 0 ? random.pick(ORGANIZATIONS) : usual });
  const beganAt = now();
  plainUnderWay += count;
  const outcomes = await Promise.all(Array.from({ length: count }, enqueueOne));
  plainUnderWay -= count;
  const jobs = outcomes.filter((outcome) => outcome === 'acknowledged').length;
  console.log(JSON.stringify({ message: 'Acknowledged', jobs, beganAt, endedAt: now() }));
}

async function main() {
  process.once('SIGTERM', () => (isStopping = true));
  console.log(JSON.stringify({ message: 'Producing' }));
  const ticks = [];
  for (let tick = 0; !isStopping; tick++) {
    ticks.push(enqueueMixed(tick), enqueuePlain());
    await sleep(TICK_MS);
    write(records.splice(0));
  }
  await Promise.all(ticks);
  await Promise.all(underWay);
  write(records);
  await close();
}

void main();
