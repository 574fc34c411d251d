import { hash } from 'node:crypto';
import type { Redis } from 'ioredis';
import { keys } from '../../../src/protocol/keys';
import { metricKeys, waitsKey } from '../../../src/server/presence/statistics';
import { defineWorker } from '../../support';

// name, category, urgency, queue, jobs a minute, mean duration and mean wait in milliseconds
const WORKERS = [
  ['Billing::InvoiceWorker', 'billing', 'medium', 'billing', 140, 820, 21_000],
  ['Ci::PipelineProcessWorker', 'continuous_integration', 'high', 'critical', 2600, 95, 340],
  ['Exports::ProjectArchiveWorker', 'importers', 'low', 'exports', 6, 48_000, 96_000],
  ['Projects::CleanupWorker', 'projects', 'low', 'pillion', 420, 310, 2100],
  ['Search::IndexWorker', 'search', 'throttled', 'search', 3900, 38, 12_000],
  ['Webhooks::DeliverWorker', 'integrations', 'high', 'webhooks', 1700, 240, 14_000],
] as const;

const ERRORS = [
  ['TimeoutError', 'The request to the customer’s endpoint timed out after 10000 ms'],
  ['DatabaseError', 'deadlock detected while updating relation "ci_builds"'],
  ['TypeError', "Cannot read properties of null (reading 'namespace')"],
];
const BACKTRACE = [
  'at deliver (app/services/webhooks.ts:88:11)',
  'at async DeliverWorker.perform (app/workers/deliver.ts:21:5)',
];

export const workers = WORKERS.map(([name, featureCategory, urgency, queue]) =>
  defineWorker(() => {}, { name, featureCategory, urgency, queue, retry: 10, loggableArguments: [0] }),
);

export const schedule = {
  nightly_invoices: { class: 'Billing::InvoiceWorker', cron: '30 2 * * *', description: 'Bills yesterday’s usage' },
  prune_projects: { class: 'Projects::CleanupWorker', cron: '15 */4 * * *' },
  weekly_reindex: { class: 'Search::IndexWorker', cron: '0 4 * * 0', status: 'disabled' as const },
};

/** From 0 to 1, and the same in every run. */
const noise = (n: number) => parseInt(hash('sha1', String(n)).slice(0, 4), 16) / 0xffff;
const times = <T>(count: number, make: (n: number) => T) => Array.from({ length: count }, (_, n) => make(n));

function job(n: number, fields: object = {}, [name, category, , queue] = WORKERS[Math.floor(noise(n) * 5.99)]!) {
  const now = Date.now() / 1000;
  return JSON.stringify({
    class: name,
    args: [48_210 + n * 37, ...(n % 2 ? ['refs/heads/main'] : [{ event: 'push', attempt: 1 }])],
    queue,
    jid: hash('sha1', `job ${n}`).slice(0, 24),
    created_at: now - 86_400,
    enqueued_at: now - 4 - 40 * noise(n),
    correlation_id: hash('md5', String(n)).slice(0, 20),
    'meta.feature_category': category,
    'meta.caller_id': 'ProjectsController#update',
    'meta.organization_id': [7, 8, 112, 2045][n % 4],
    ...fields,
  });
}

function failedJob(n: number) {
  const [error_class, error_message] = ERRORS[Math.floor(noise(-n) * 2.99)]!;
  return job(n, {
    error_class,
    enqueued_at: undefined,
    created_at: Date.now() / 1000 - 90_000,
    error_message,
    error_backtrace: BACKTRACE,
    retry_count: n % 10,
    failed_at: Date.now() / 1000 - 80_000,
  });
}

/** A busy installation, some hours into its day. */
export async function fillWithSamples(redis: Redis) {
  const [batch, now] = [redis.pipeline(), Date.now() / 1000];
  batch.mset(keys.total('processed'), 184_203_517, keys.total('failed'), 612_044);
  batch.zadd('schedule', ...times(3208, (n) => [now + 900 + n * 170, job(n)]).flat());
  batch.zadd('retry', ...times(146, (n) => [now + 600 + n * 310, failedJob(n)]).flat());
  batch.zadd('dead', ...times(37, (n) => [now - 120 - n * 2900, failedJob(n + 500)]).flat());
  batch.rpush(
    'pillion:held:maintenance:7',
    ...times(1280, (n) => job(n * 4, { enqueued_at: now - 741, organization_maintenance_mode_buffered_at: now - 740 })),
  );
  batch.sadd('pillion:holds:maintenance', 7).sadd(keys.pausedQueues, 'exports');

  WORKERS.forEach((worker, index) => {
    const [name, , urgency, queue, rate, ms, waitMs] = worker;
    batch
      .sadd('queues', queue)
      .lpush(`queue:${queue}`, ...times([310, 12, 64, 95, 4820, 1730][index]!, (n) => job(n + index, {}, worker)));
    for (let ago = 0; ago < 60; ago++) {
      const minute = new Date((now - ago * 60) * 1000);
      const done = Math.round(rate * (0.75 + 0.25 * Math.sin(ago / 7) + 0.25 * noise(ago + index)));
      const failed = Math.round(
        done * noise(ago * 7 + index) * (queue === 'webhooks' ? 0.01 + 0.09 / (1 + ((ago - 18) / 3) ** 2) : 0.003),
      );
      batch.hset(
        metricKeys(minute).minuteKey,
        `${name}|p`,
        done,
        `${name}|f`,
        failed,
        `${name}|ms`,
        (done - failed) * ms,
      );
      batch.hset(
        waitsKey(minute),
        `${name}|waited`,
        done,
        `${name}|wait_ms`,
        done * waitMs,
        `${name}|late`,
        urgency === 'high' && waitMs > 10_000 ? done >> 1 : 0,
      );
    }
  });
  for (let ago = 0; ago < 30; ago++) {
    const day = new Date((now - ago * 86_400) * 1000);
    batch.mset(
      keys.daily('processed', day),
      Math.round(6e6 + 5e6 * noise(ago)),
      keys.daily('failed', day),
      Math.round(4e4 * noise(-ago)),
    );
  }

  const processes = [
    { hostname: 'jobs-7d9f4-k2x8p', pillion: '0.1.0', queues: ['critical', 'webhooks', 'pillion'], busy: 26 },
    { hostname: 'jobs-7d9f4-w5m3c', pillion: '0.1.0', queues: ['critical', 'webhooks', 'search', 'exports'], busy: 19 },
    { hostname: 'rails-5b8c6-q7t1z', version: '8.1.0', queues: ['default', 'mailers', 'billing'], busy: 4 },
  ];
  processes.forEach(({ busy, ...info }, index) => {
    const identity = `${info.hostname}:1:${hash('md5', info.hostname).slice(0, 12)}`;
    const json = JSON.stringify({
      ...info,
      identity,
      pid: 1,
      tag: 'shop',
      concurrency: 30,
      started_at: now - 9000 * (index + 1),
    });
    batch
      .sadd('processes', identity)
      .hset(identity, { info: json, busy, beat: now, rss: 140_000 * (index + 1), rtt_us: 420 });
    for (let n = 0; n < busy; n++) {
      const payload = job(index * 100 + n);
      batch.hset(
        keys.work(identity),
        n,
        JSON.stringify({ queue: JSON.parse(payload).queue, payload, run_at: now - 90 * noise(n + index * 50) }),
      );
    }
  });
  await batch.exec();
}
