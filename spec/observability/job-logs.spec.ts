import { createInstance, defineWorker, eventually, startNode, tempProject, useRedis } from '../support';

const redis = useRedis();

async function logsOf(options, args, perform = (..._args): unknown => undefined, settings = {}) {
  const Worker = defineWorker(perform, options);
  const pillion = createInstance({ redis: redis.url, workers: [Worker], ...settings });
  const jid = await Worker.via(pillion).performAsync(...args);
  await pillion.start();
  await eventually(() => pillion.logs.some((line) => line.jid === jid && line.job_status !== 'start'));
  return { jid, lines: pillion.logs.filter((line) => line.jid === jid) };
}

it("logs start and done under GitLab's names, with only the listed arguments", async () => {
  const { jid, lines } = await logsOf({ loggableArguments: [1, 2] }, [4111, 'main', { id: 2n ** 60n }, 'token']);
  const iso = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/);
  const args = ['[FILTERED]', 'main', '{"id":1152921504606846976}', '[FILTERED]'];
  const common = {
    severity: 'INFO',
    class: 'SpecWorker',
    queue: 'pillion',
    args,
    enqueued_at: iso,
    queue_duration_s: expect.any(Number),
  };
  expect(lines).toMatchObject([
    { ...common, severity: 'DEBUG', job_status: 'start', message: `SpecWorker JID-${jid}: start` },
    { ...common, job_status: 'done', completed_at: iso, message: expect.stringMatching(/: done: [\d.]+ sec$/) },
  ]);
});

it('cuts long arguments', async () => {
  const { lines } = await logsOf({ loggableArguments: [0, 1] }, ['a', 'b'.repeat(20_000)]);
  expect(lines[0].args).toEqual(['a', '...']);
});

it("logs a failure even with job logs off, without the error's other properties", async () => {
  const fail = (token) => Promise.reject(Object.assign(new TypeError('boom'), { token }));
  const { lines } = await logsOf({}, ['hunter2'], fail, { logJobs: false });
  expect(lines).toMatchObject([
    { severity: 'WARN', job_status: 'fail', 'exception.class': 'TypeError', 'exception.message': 'boom' },
  ]);
  expect(JSON.stringify(lines)).not.toContain('hunter2');
});

it("shows a terminal the application's log fields and frames, and not Pillion's frames", async () => {
  const cwd = tempProject({
    'fail.js': `Object.assign(process.stdout, { isTTY: true, hasColors: () => false });
      const { ApplicationWorker, close, onError, start, worker } = require('pillion');
      const Failing = worker({ name: 'Failing', featureCategory: 'specs', urgency: 'low', idempotent: true })(
        class Failing extends ApplicationWorker { perform() { this.logger.info({ action: 'pay', cents: 5 }); throw new Error('boom'); } });
      onError(() => void close());
      start().then(() => Failing.performAsync());`,
  });
  const child = startNode({ cwd, args: ['fail.js'], env: { REDIS_URL: redis.url } });
  await child.exited;
  expect(child.stdout.match(/^ +at .*/gm)).toEqual([expect.stringMatching(/at Failing.perform .*fail.js:4/)]);
  expect(child.stdout).toContain('action=pay cents=5');
});

it("shortens for a terminal the lines that are marked as a job's events, and no look-alike", async () => {
  const cwd = tempProject({
    'log.js': `Object.assign(process.stdout, { isTTY: true, hasColors: () => false });
      const { logger } = new (require('pillion').Pillion)();
      const fields = { jid: 'a', action: 'pay', queue: 'q', gl_organization_id: 7 };
      logger.info(fields, 'theirs');
      logger.info({ ...fields, job_event: 'maintenance' }, 'ours');`,
  });
  const child = startNode({ cwd, args: ['log.js'], env: { REDIS_URL: redis.url } });
  await child.exited;
  expect(child.stdout).toMatch(/theirs jid=a action=pay queue=q gl_organization_id=7\n.* ours queue=q\n$/);
});
