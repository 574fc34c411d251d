const { freePort } = require('../../bin/setup/ports');
const { quantile } = require('../harness/figures');

const JOBS_PER_PAGE = 25;
const REQUESTS_PER_PAGE = 3;

const PAGES = [
  ...['live', 'hour', 'hours', 'month', 'year'].map((range) => `?range=${range}`),
  'queues',
  'running',
  'held',
  'processes',
  'workers?range=hours',
  'worker?name=BenchWorker',
  'cron',
  'organizations',
  'jobs?in=retry',
  'jobs?in=dead',
  'change?in=scheduled&all=delete',
  ...['text', 'class', 'jid'].flatMap((field) => [`jobs?in=all&${field}=absent`, `jobs?in=queues&${field}=absent`]),
];

/** Times whole answers of `pillion web`. Every request counts, the first one too. */
module.exports = async function dashboard(trial, { jobs }) {
  await trial.produce('fill');
  await trial.produce('fill', { delaySeconds: 86_400 });
  const port = await freePort();
  trial.startDashboard({ port });
  const read = async (address) => {
    const response = await fetch(new URL(address, `http://127.0.0.1:${port}/`));
    if (!response.ok) throw new Error(`${address} was answered with ${response.status}`);
    return response.text();
  };
  await trial.until(() => read('icon.svg').catch(() => false), { everyMs: 50 });

  const times = [];
  async function time(address) {
    let page;
    for (let request = 0; request < REQUESTS_PER_PAGE; request++) {
      const began = performance.now();
      page = await read(address);
      times.push(performance.now() - began);
    }
    return page;
  }

  for (const address of PAGES) await time(address);
  for (const place of ['queue:bench', 'scheduled']) {
    for (const depth of [1, jobs / 2, jobs]) {
      const list = await time(`jobs?in=${place}&page=${Math.ceil(depth / JOBS_PER_PAGE)}`);
      await time(/job\?handle=[\w-]+/.exec(list)[0]);
    }
  }
  return { p50: quantile(times, 0.5), slowest: Math.max(...times) };
};
