import { existsSync } from 'node:fs';
import type { CurrentSettings } from '../settings/settings';

const DEFAULT_FILES = ['config/schedule.yml', 'config/schedule.yaml', 'config/sidekiq_cron_jobs.yml'];

export function scheduleFiles({ cronFile }: CurrentSettings): string[] {
  return cronFile ? [cronFile] : DEFAULT_FILES.filter((file) => existsSync(file));
}
