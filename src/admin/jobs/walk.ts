import type { Pillion } from '../../pillion';
import { WaitingEntry } from './entry';
import type { Matcher } from './filter';
import { comparePlaces, type Place, type Scope, storeOf, survey } from './place';
import { type Mark, markOf, readAfter, type Row } from './reader';
import { decodeToken, encodeToken } from './tokens';

/** Does something with matches, and gives the rows that are no longer there as they were. */
export type Visit = (matches: WaitingEntry[], now: number) => Promise<ReadonlySet<Row>> | void;

/** Goes through a scope in bounded steps, each place from its head. It misses no entry that stays where it is. */
export class Walk {
  examined = 0;
  private mark: Mark | undefined;

  private constructor(
    private readonly pillion: Pillion,
    private readonly matcher: Matcher,
    /** Those that are left, the next one last. */
    private places: Place[],
    private readonly size: number,
  ) {}

  static async start(pillion: Pillion, scope: Scope, matcher: Matcher, cursor?: string): Promise<Walk> {
    const { places, size } = await survey(pillion, scope);
    const walk = new Walk(pillion, matcher, places.sort(comparePlaces).reverse(), size);
    if (cursor !== undefined) walk.resume(cursor);
    return walk;
  }

  get isDone(): boolean {
    return this.places.length === 0;
  }

  /** How many entries there are to examine in all. It is an estimate until the walk is done. */
  get total(): number {
    return this.isDone ? this.examined : Math.max(this.size, this.examined);
  }

  get cursor(): string | undefined {
    const place = this.places.at(-1);
    return place && encodeToken({ place, mark: this.mark, examined: this.examined });
  }

  /** Reads on, and visits up to `count` matches. */
  async step(count: number, visit: Visit): Promise<void> {
    const store = storeOf(this.places.at(-1)!);
    const needles = this.matcher.needles(store.shape === 'buffer');
    const { rows, lastPassed, examined, isAtEnd, now } = await readAfter(this.pillion, store, this.mark, {
      count,
      needles,
    });
    const matches = rows.map((row) => new WaitingEntry(row)).filter((entry) => this.matcher.matches(entry));
    const gone = (await visit(matches, now)) ?? new Set();
    this.examined += examined;
    if (isAtEnd) {
      this.places.pop();
      this.mark = undefined;
      return;
    }

    const kept = rows.findLast((row) => !gone.has(row));
    const isKeptLast = kept && kept.position > (lastPassed?.position ?? -1);
    const last = isKeptLast ? { ...markOf(kept), position: kept.position } : lastPassed;
    if (!last) return;
    const goneBefore = [...gone].filter(({ score, position }) => score === last.score && position < last.position);
    this.mark = { ...last, offset: last.offset - goneBefore.length };
  }

  private resume(cursor: string): void {
    const { place, mark, examined = 0 } = decodeToken(cursor, 'cursor');
    this.places = this.places.filter((other) => comparePlaces(other, place) >= 0);
    this.mark = this.places.at(-1) === place ? mark : undefined;
    this.examined = examined;
  }
}
