import { nextTurn } from '../support/promises';
import { runOutsideScope } from '../worker/scope';

/**
 * Reads by id, one query at a time for all who are waiting. Nobody joins a query that has begun, so what a caller gets
 * is never older than its call.
 */
export class SharedReads<Value> {
  private gathering: { ids: Set<string>; result: Promise<Map<string, Value>> } | undefined;
  private running: Promise<unknown> | undefined;

  constructor(private readonly query: (ids: string[]) => Promise<Map<string, Value>>) {}

  async read(id: string): Promise<Value | undefined> {
    if (!this.gathering) {
      const ids = new Set<string>();
      this.gathering = { ids, result: runOutsideScope(() => this.runInTurn(ids)) };
    }
    this.gathering.ids.add(id);
    return (await this.gathering.result).get(id);
  }

  private async runInTurn(ids: Set<string>): Promise<Map<string, Value>> {
    try {
      // If that query fails, these callers fail with it, rather than wait for a second timeout.
      await this.running;
      await nextTurn();
    } finally {
      this.gathering = undefined;
    }
    const running = this.query([...ids]).finally(() => (this.running = undefined));
    this.running = running;
    return running;
  }
}
