import fs from 'node:fs';
import path from 'node:path';
import { createInstance, eventually, startPillion, tempProject, useRedis } from '../support';

const redis = useRedis();

// It counts until the file `end` exists. While `hold` exists, an item that has begun does not finish.
const WORKERS = `
  const fs = require('node:fs');
  const { setTimeout: sleep } = require('node:timers/promises');
  const { configure, IterableWorker, worker } = require('pillion');

  configure({ livenessTimeout: 3 });

  class Counting extends IterableWorker {
    async *iterate(cursor = 0) {
      while (!fs.existsSync('end')) yield [++cursor, cursor];
    }

    async eachIteration(item, failAt) {
      if (item === failAt && this.job.attempt === 1) throw new Error('once');
      await sleep(10);
      while (fs.existsSync('hold-' + process.pid)) await sleep(10);
      fs.appendFileSync('finished', JSON.stringify([process.pid, item]) + ',');
    }
  }
  worker({ name: 'Counting', featureCategory: 'specs', urgency: 'low', idempotent: true, retryIn: () => 0.1 })(Counting);
`;

const upTo = (last: number, first = 1) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

async function countingJob(...args: number[]) {
  const cwd = tempProject({ 'workers.js': WORKERS, finished: '' });
  const pillion = createInstance({ redis: redis.url });
  const jid = (await pillion.push({ class: 'Counting', queue: 'pillion', args }))!;
  const finished = (child?: { pid: number }): number[] =>
    JSON.parse(`[${fs.readFileSync(path.join(cwd, 'finished'), 'utf8').slice(0, -1)}]`)
      .filter(([pid]) => !child || pid === child.pid)
      .map(([, item]) => item);
  const touch = (name: string) => fs.writeFileSync(path.join(cwd, name), '');
  return {
    finished,
    touch,
    progress: async () => (await pillion.longJobs.progressOf(jid)) as { cursor: number; executions: number },
    start: () => startPillion({ cwd, args: ['-r', './workers.js', '-t', '1'], env: { REDIS_URL: redis.url } }).ready(),
    async end(child) {
      await eventually(() => finished(child).length > 5, { timeout: 30_000 });
      touch('end');
      await child.waitForLog({ job_status: 'done' });
      await eventually(async () => expect(await redis.client.exists(`it-${jid}`)).toBe(0));
    },
  };
}

test('across TERM and a retry, every item runs exactly once', async () => {
  const job = await countingJob(4);
  const first = await job.start();
  await eventually(() => job.finished().length > 10);
  expect(await first.stop('SIGTERM')).toEqual({ code: 0, signal: null });
  expect(await job.progress()).toMatchObject({ cursor: job.finished().at(-1), executions: 2 });

  await job.end(await job.start());
  expect(job.finished()).toEqual(upTo(job.finished().length));
});

test('an item that outlasts the shutdown timeout is the first of the next run', async () => {
  const job = await countingJob();
  const first = await job.start();
  await eventually(() => job.finished().length > 3);
  job.touch(`hold-${first.pid}`);
  await eventually(async () => (await job.progress()).cursor === job.finished().at(-1));
  await first.stop('SIGTERM');

  await job.end(await job.start());
  expect(job.finished()).toEqual(upTo(job.finished().length));
});

test('after kill -9 the job continues from its last save, and skips nothing', async () => {
  const job = await countingJob();
  const first = await job.start();
  await eventually(async () => (await job.progress()).cursor > 0);
  await first.stop('SIGKILL');
  const { cursor } = await job.progress();
  expect(cursor).toBeLessThanOrEqual(job.finished().at(-1)!);

  const second = await job.start();
  await job.end(second);
  expect(job.finished(second)).toEqual(upTo(job.finished().at(-1)!, cursor + 1));
});

test("a process that was presumed dead stops, and leaves its successor's progress alone", async () => {
  const job = await countingJob();
  const frozen = await job.start();
  await eventually(async () => (await job.progress()).cursor > 0);
  frozen.signal('SIGSTOP');
  const successor = await job.start();
  const reached = job.finished(frozen).at(-1)!;
  await eventually(() => job.finished(successor).at(-1)! > reached + 20, { timeout: 30_000 });
  await successor.stop();
  // Otherwise the frozen process would take the job afresh, and rightly save.
  await redis.client.del('queue:pillion');
  const progress = await job.progress();

  frozen.signal('SIGCONT');
  await frozen.waitForLog('presumed dead');
  await frozen.stop();
  expect(await job.progress()).toEqual(progress);
  expect(progress.cursor).toBe(job.finished(successor).at(-1));
  expect(job.finished(frozen).at(-1)).toBeLessThanOrEqual(reached + 1);
});
