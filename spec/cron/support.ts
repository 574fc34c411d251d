import path from 'node:path';
import pino from 'pino';
import { CronjobWorker, Pillion, worker } from 'pillion';
import { onCleanup, tempFolder } from '../support';

export const EVERY_SECOND = '* * * * * *';
export const MINUTE = 60_000;

export function cronWorker(name, options = {}, perform = (..._args) => {}) {
  class Worker extends CronjobWorker {
    perform(...args) {
      return perform.apply(this, args);
    }
  }
  return worker({ name, featureCategory: 'specs', urgency: 'low', idempotent: false, ...options })(Worker);
}

/** Source for a workers file that declares one cron worker. */
export function workersFile(name, options = {}) {
  const declared = JSON.stringify({ name, featureCategory: 'specs', urgency: 'low', idempotent: false, ...options });
  return `const { CronjobWorker, worker } = require('pillion');
    worker(${declared})(class extends CronjobWorker { perform() {} });\n`;
}

export function scheduleFile(content) {
  return path.join(tempFolder({ 'schedule.yml': content }), 'schedule.yml');
}

/** An instance that serves only the queue `idle`, so that cron jobs stay where specs can count them. */
export function instance(redis, { schedule = '', ...options }: any = {}) {
  const logs = [];
  const logger = pino({ level: 'debug', messageKey: 'message' }, { write: (line) => logs.push(JSON.parse(line)) });
  const cronFile = scheduleFile(schedule);
  const pillion = new Pillion({ redis: redis.url, logger, workers: [], queues: ['idle'], cronFile, ...options });
  onCleanup(() => pillion.close());
  return Object.assign(pillion, { logs, said: (text) => logs.filter(({ message }) => message.includes(text)) });
}

export async function started(redis, options) {
  const pillion = instance(redis, options);
  return Object.assign(pillion, { server: await pillion.start() });
}

/** Oldest first. */
export async function jobsIn({ client }, queue = 'cronjob') {
  return (await client.lrange(`queue:${queue}`, 0, -1)).map((json) => JSON.parse(json)).reverse();
}

export async function redisNow({ client }) {
  return Number((await client.time())[0]) * 1000;
}

/** A daily expression whose tick is at this whole second. */
export function dailyAt(time) {
  const date = new Date(time);
  return `${date.getUTCSeconds()} ${date.getUTCMinutes()} ${date.getUTCHours()} * * * UTC`;
}
