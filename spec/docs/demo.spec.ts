import { checkout, run, startNode } from '../support';

test('the demo compiles', async () => {
  await expect(run('node_modules/.bin/tsc', { args: ['--project', 'examples/demo'], cwd: checkout })).resolves.toBe('');
});

test('the demo runs and retries jobs, takes an organization through maintenance, then exits', async () => {
  // Not through bin/demo.js, whose build would pull dist/ from under the other specs.
  const demo = startNode({ args: ['-e', "require('./examples/demo/run').runDemo()"], cwd: checkout });
  await demo.exited;

  expect(demo.output).toMatch(/Welcome, Ada.*Both servers are gone/s);
  expect(demo.output).toMatch(/The dashboard is at http:\/\/127\.0\.0\.1:\d+\//);
  expect(demo.output).toContain('Receipt for order 1042');
  const receipts = demo.logs.filter((line) => line.class === 'Demo::ReceiptWorker' && line.job_status !== 'start');
  expect(receipts.map((line) => line.job_status)).toEqual(['fail', 'fail', 'done']);
  expect(demo.output.match(/Acme \d, Globex \d/g)).toEqual([
    'Acme 1, Globex 1',
    'Acme 1, Globex 4',
    'Acme 4, Globex 4',
  ]);
  expect(demo.output).toMatch(/All clear.*1 +maintenance +3 /s);
  expect(await demo.exited).toEqual({ code: 0, signal: null });
}, 120_000);
