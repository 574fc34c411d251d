import { PillionError } from '../../errors';
import type { Pillion } from '../../pillion';
import { Script } from '../../redis/script';
import type { Action, Change } from './actions';
import changeLua from './change.lua';
import type { WaitingEntry } from './entry';
import { HANDED_BACK_AT_MOST, type Row } from './reader';

const change = new Script(changeLua);

const MAX_REASONS = 20;

/** What became of the jobs that a change selected. */
export interface Outcome {
  /** In a dry run, how many would be. */
  changed: number;
  /** Those that had left by the time of the change, as when a process took them. */
  gone: number;
  /** Those that stay as they were, counted by reason. */
  refused: { reason: string; count: number }[];
}

/** Applies one action to batches of entries, and keeps the tally. */
export class Changer {
  readonly outcome: Outcome = { changed: 0, gone: 0, refused: [] };

  constructor(
    private readonly pillion: Pillion,
    private readonly action: Action,
    private readonly dryRun = false,
  ) {}

  /** The entries are from one place, in order. Gives the rows that are no longer there as they were. */
  async apply(entries: readonly WaitingEntry[], now: number): Promise<Set<Row>> {
    const planned = entries.flatMap((entry) => this.plan(entry, now));
    const gone = new Set<Row>();
    if (this.dryRun) this.outcome.changed += planned.splice(0).length;
    while (planned.length > 0) {
      const { key, shape, hold } = planned[0]!.row.store;
      const args = planned.flatMap(({ row, destination, queue, payload }) => [
        row.position,
        row.stored,
        destination,
        queue,
        payload,
      ]);
      const store = JSON.stringify({ key, shape, hold, slack: HANDED_BACK_AT_MOST });
      const results = await this.pillion.redis.script<(0 | 1 | string)[]>(change, store, ...args);
      planned.splice(0, results.length).forEach(({ row }, index) => {
        const result = results[index]!;
        if (typeof result === 'string') return this.refuse(result);
        this.outcome[result === 1 ? 'changed' : 'gone']++;
        gone.add(row);
      });
    }
    return gone;
  }

  private plan(entry: WaitingEntry, now: number): (Change & { row: Row })[] {
    try {
      const planned = this.action(entry, now);
      return planned ? [{ row: entry.row, ...planned }] : [];
    } catch (error) {
      if (!(error instanceof PillionError)) throw error;
      this.refuse(error.message);
      return [];
    }
  }

  private refuse(message: string): void {
    const { refused } = this.outcome;
    const find = (wanted: string) => refused.find(({ reason }) => reason === wanted);
    const reason = find(message) || refused.length < MAX_REASONS ? message : 'Other reasons';
    const tally = find(reason);
    if (tally) tally.count++;
    else refused.push({ reason, count: 1 });
  }
}
