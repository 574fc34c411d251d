import { type CronListing, listCronEntries, runCronEntry, setCronStatus } from '../cron/operations';
import type { Pillion } from '../pillion';

/** Lists, runs, enables and disables cron entries. */
export class Cron {
  /** @internal */
  constructor(private readonly pillion: Pillion) {}

  list(): Promise<CronListing[]> {
    return listCronEntries(this.pillion);
  }

  /** Enqueues an entry's job now. Gives the jid, or null if client middleware cancelled it. */
  run(name: string): Promise<string | null> {
    return runCronEntry(this.pillion, name);
  }

  enable(name: string): Promise<void> {
    return setCronStatus(this.pillion, name, 'enabled');
  }

  disable(name: string): Promise<void> {
    return setCronStatus(this.pillion, name, 'disabled');
  }
}
