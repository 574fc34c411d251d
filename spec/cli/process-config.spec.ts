import path from 'node:path';
import * as fc from 'fast-check';
import { readProcessConfig } from '../../src/cli/process-config';
import { parseQueueEntry } from '../../src/cli/queue-entry';
import { readPage } from '../docs/markdown';
import { fuzzed, checkout, tempFolder } from '../support';

const read = (text, environment = 'production') =>
  readProcessConfig(path.join(tempFolder({ 'sidekiq.yml': text }), 'sidekiq.yml'), environment, {});
const options = async (text, environment?) => (await read(text, environment)).options;

test("a Rails application's sidekiq.yml is read, and what is Ruby's is left alone", async () => {
  const config = await read(`---
:verbose: false
:require: ./boot.rb
:pidfile: <%= Rails.root.join("tmp/sidekiq.pid") %>
:concurrency: 5
:timeout: 8
:max_retries: 3
:queues:
  - [critical, 2]
  - default
:capsules:
  :single:
    :concurrency: 1
    :queues: [imports]
:scheduler:
  :schedule:
    cleanup: { every: <%= ENV["EVERY"] %> }
:schedule:
  report: { cron: "0 * * * *" }
staging:
  :concurrency: <%= ENV["THREADS"] %>
production:
  :concurrency: 20
`);
  expect(config).toEqual({
    options: {
      concurrency: 20,
      timeout: 8,
      maxRetries: 3,
      queues: [['critical', 2], 'default'],
      capsules: { single: { concurrency: 1, queues: ['imports'] } },
    },
    paths: [],
    warnings: [],
  });
});

test.each([
  ['tag: 1.10\nlabels: [a, :b]', { tag: '1.10', labels: ['a', 'b'] }],
  ['verbose: true', { logLevel: 'debug' }],
  ['log_level: warn\nverbose: true', { logLevel: 'warn' }],
  ['skip_default_job_logging: true', { logJobs: false }],
  ['log_jobs: no\nshare_queue: yes\nscheduler: false', { logJobs: false, shareQueue: true, scheduler: false }],
  ['dead_max_jobs: 20_000\ndead_timeout_in_seconds: 60', { deadMaxJobs: 20_000, deadTimeoutInSeconds: 60 }],
  ['liveness_timeout: "30"', { livenessTimeout: 30 }],
  ['redis: redis://127.0.0.1:1/2', { redis: 'redis://127.0.0.1:1/2' }],
  [':redis:\n  :url: ${URL:-redis://127.0.0.1:1}', { redis: 'redis://127.0.0.1:1' }],
  ['concurrency:\nqueues: ~\ntag: ${TAG:-}\nproduction:', {}],
  ['concurrency: <%= 1 %>\nproduction: { concurrency: 2 }', { concurrency: 2 }],
  ['base: &base { timeout: 1, tag: a }\n:production:\n  <<: *base\n  :tag: b', { timeout: 1, tag: 'b' }],
])('%j sets %j', async (text, expected) => {
  expect(await options(text)).toEqual(expected);
});

test.each([
  '[[a, 2], b]',
  '[[:a, "2"], [b]]',
  '["a,2", [b, 0]]',
  '\n  - a, 2\n  -\n  - :b',
  '\n  - - a\n    - 2\n  - b',
  '\n  - a: 2\n  - b',
  '\n  a: 2\n  b:',
  '\n  - [a, ${WEIGHT:-2}]\n  - b',
])('the queues may be written %j', async (queues) => {
  expect(await options(`queues: ${queues}`)).toEqual({ queues: [['a', 2], 'b'] });
});

test.each([
  ['\n:concurrency: <%= ENV["N"] || 5 %>', /sidekiq\.yml:2: concurrency: found ERB.*\$\{VAR:-default\}.*\$\{N:-5\}/],
  ['queues:\n  - a\n  - [b, <%= 2 %>]', 'sidekiq.yml:3: queues: found ERB'],
  ['\nconcurency: 5', 'sidekiq.yml:2: concurency: unknown key. Did you mean "concurrency"?'],
  ['production:\n  :queue: [a]', 'sidekiq.yml:2: production.queue: unknown key. Did you mean "queues"?'],
  ['maxRetries: 5', 'Did you mean "max_retries"?'],
  ['capsules:\n  a:\n    queues: [a]\n    concurency: 1', 'sidekiq.yml:4: capsules.a.concurency: unknown key'],
  ['capsules:\n  a:\n    concurrency: 1', 'sidekiq.yml:2: capsules.a: a capsule needs "queues"'],
  ['\nconcurrency: 0', /sidekiq\.yml:2: concurrency must be a whole number/],
  ['queues: a,b', 'List each queue by itself'],
  ['queues:\n  -a\n  -b', `sidekiq.yml:2: queues: found the queue "-a -b". Line up the list's dashes`],
  ['queues:\n  - a\n    - b', 'found the queue "a - b"'],
  ['routing_rules:\n  - ["*", nil]', /sidekiq\.yml:2: routing_rules: .*Write null/],
  ['queues: [a, 2]', 'Write a weight as "- [name, 2]"'],
  ['queues:\n  - [a, 1.5]', 'sidekiq.yml:2: queues: "a,1.5" is not a queue with a whole-number weight'],
  ['redis: http://host', 'sidekiq.yml:1: redis: The Redis URL cannot be read'],
  ['redis:\n  url: redis://host\n  namespace: app', 'sidekiq.yml:3: redis.namespace: only "url" is read here'],
  ['- a', 'sidekiq.yml:1: expected "key: value" lines, found a list'],
])('%j is refused', async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

test('a section whose name is nearly that of the environment gets a warning', async () => {
  const { warnings } = await read('staging: { tag: a }\nprodution: { tag: b }');
  expect(warnings).toEqual([expect.stringContaining('sidekiq.yml:2: the section "prodution" is not used')]);
});

test('the example file is valid', async () => {
  const example = await readProcessConfig(path.join(checkout, 'config', 'pillion.yml'), 'production', {});
  expect(example.options).toEqual({ concurrency: 30, timeout: 25 });
});

test("the manual's example is valid", async () => {
  const { blocks } = readPage(path.join(checkout, 'docs', 'cli.md'));
  const example = blocks.find(({ language }) => language === 'yaml');
  expect(await options(example?.code)).toMatchObject({ concurrency: 30, queues: [['critical', 2], 'pillion'] });
});

test('a queue and its weight survive being written as a flag', async () => {
  const fail = (why) => {
    throw new Error(why);
  };
  const name = fc.string({ minLength: 1, unit: 'grapheme' }).filter((it) => !it.includes(',') && it === it.trim());
  await fc.assert(
    fc.property(name, fc.nat(1000), fc.constantFrom(',', ', '), (queue, weight, comma) => {
      expect(parseQueueEntry(queue, fail)).toBe(queue);
      expect(parseQueueEntry(queue + comma + weight, fail)).toEqual(weight === 0 ? queue : [queue, weight]);
    }),
    fuzzed(20, 100),
  );
});
