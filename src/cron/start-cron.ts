import type { Server } from '../server/server';
import { scheduleFiles } from './sources';

/** Starts firing the schedule. A process without one loads neither node-cron nor yaml. */
export async function startCron(server: Server): Promise<void> {
  const { pillion, workers } = server;
  const settings = pillion.settings.current;
  if (!settings.cron) return;
  if (scheduleFiles(settings).length === 0 && ![...workers.values()].some(({ options }) => options.cron)) return;

  const { loadSchedule } = require('./schedule') as typeof import('./schedule');
  const { CronScheduler } = require('./scheduler') as typeof import('./scheduler');
  const entries = await loadSchedule(pillion, workers);
  if (entries.length > 0) await new CronScheduler(server, entries).start();
}
