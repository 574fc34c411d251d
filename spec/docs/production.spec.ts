import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'yaml';
import { get } from '../observability/exposition';
import { checkout, defineWorker, eventually, freePort, startNode, tempProject } from '../support';
import { payloadOf, useOrganizations } from '../support/organizations';
import { readPage } from './markdown';

const { redis, instance, serve, fillBuffer } = useOrganizations();

const page = path.join(checkout, 'docs/production.md');
const { blocks } = readPage(page);
const blockWith = (text: string) => blocks.find(({ code }) => code.includes(text))!.code;
const lineAfter = (start: string) => blockWith(start).split(start)[1].split('\n')[0];

const [container] = parse(blockWith('# deployment.yml')).spec.template.spec.containers;
const entrypoint = JSON.parse(lineAfter('ENTRYPOINT '));

const WORKERS = `
  const { ApplicationWorker, worker } = require('pillion');
  worker({ name: 'A', featureCategory: 'a', urgency: 'low', idempotent: true })(
    class extends ApplicationWorker { perform() {} },
  );`;

test.each([
  ['Dockerfile', [...entrypoint, ...JSON.parse(lineAfter('CMD '))]],
  ['systemd unit', lineAfter('ExecStart=/usr/bin/env ').split(' ')],
  ['Deployment', [...entrypoint, ...container.args]],
])('the command line of the %s starts, passes the probes and stops', async (_, [program, ...words]) => {
  expect(program).toBe('node');
  const port = await freePort();
  const child = startNode({
    args: words.map((word) => ({ 9394: String(port), '0.0.0.0': '127.0.0.1' })[word] ?? word),
    cwd: tempProject({ 'dist/workers/a.js': WORKERS }),
    env: { REDIS_URL: redis.url, NODE_ENV: 'production' },
  });
  await child.ready();
  for (const { httpGet } of [container.startupProbe, container.livenessProbe, container.readinessProbe]) {
    await eventually(async () => expect(await get(port, httpGet.path)).toMatchObject({ status: 200 }));
  }
  expect(await child.stop()).toEqual({ code: 0, signal: null });
});

const METRIC = /\b(?:pillion|sidekiq)_(?!options)\w+/g;
const LABELS_OF_PROMETHEUS = ['job', 'instance'];

/** The labels that a query groups by, and its matchers, each as the start of a label in a sample. */
function labelsIn(query: string) {
  const grouped = [...query.matchAll(/\b(?:by|on) \((.*?)\)/g)].flatMap(([, names]) => names.split(', '));
  const labels = [...grouped.map((name) => `${name}="`), ...(query.match(/\w+="\w+"/g) ?? [])];
  return labels.filter((label) => !LABELS_OF_PROMETHEUS.includes(label.split('=')[0]));
}

test('every metric on the page is in a scrape, with the labels that its query uses', async () => {
  const pillion = instance({ workers: [defineWorker(() => {}, { concurrencyLimit: 1 })] });
  await fillBuffer(404, [payloadOf(1)]);
  await redis.client.lpush('queue:pillion', payloadOf(2, { enqueued_at: 1.5 }), payloadOf(3, { class: 'Unknown' }));
  await serve(pillion);

  const queries: string[] = [
    ...parse(blockWith('# alerts.yml')).groups[0].rules.map(({ expr }) => expr),
    ...parse(blockWith('# autoscaling.yml')).spec.triggers.map(({ metadata }) => metadata.query),
  ];
  const wanted = [
    ...fs
      .readFileSync(page, 'utf8')
      .match(METRIC)!
      .map((name) => ({ name, labels: [] })),
    ...queries.flatMap((query) => query.match(METRIC)!.map((name) => ({ name, labels: labelsIn(query) }))),
  ];
  await eventually(async () => {
    const samples = (await pillion.metrics.registry.metrics()).split('\n');
    const exists = ({ name, labels }) =>
      samples.some((line) => line.split(/[{ ]/)[0] === name && labels.every((label) => line.includes(label)));
    expect(wanted.filter((metric) => !exists(metric))).toEqual([]);
  });
});
