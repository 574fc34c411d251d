import { PillionError, show } from '../../errors';

const DAY_MS = 86_400_000;
// No zone changes its clocks twice within one probe.
const PROBE_MS = 4 * DAY_MS;
const BLOCK_MS = 32 * PROBE_MS;

// Intl takes other abbreviations too, and reads BST as Bangladesh's.
const THREE_LETTER_ZONES = /^(?:UTC|UCT|GMT|[CEMW]ET|[EMH]ST|PRC|RO[CK])$/i;

/** From the instant `at`, clocks are `shift` milliseconds further ahead. */
export interface ClockChange {
  at: number;
  shift: number;
}

interface Block {
  startOffset: number;
  changes: ClockChange[];
}

const zones = new Map<string, TimeZone>();

/** A zone's offsets from UTC. Asking Intl is slow, so its changes are found once for each stretch of time. */
export class TimeZone {
  private readonly blocks = new Map<number, Block>();

  private constructor(private readonly lookUp: (instant: number) => number) {}

  static named(name: string): TimeZone {
    if (!zones.has(name)) zones.set(name, new TimeZone(offsetLookup(name)));
    return zones.get(name)!;
  }

  offsetAt(instant: number): number {
    const { startOffset, changes } = this.block(Math.floor(instant / BLOCK_MS));
    return changes.reduce((offset, { at, shift }) => (at <= instant ? offset + shift : offset), startOffset);
  }

  /** The first change that is later than `after` and no later than `until`. */
  firstChange(after: number, until: number): ClockChange | undefined {
    for (let index = Math.floor(after / BLOCK_MS); index * BLOCK_MS < until; index++) {
      const change = this.block(index).changes.find(({ at }) => at > after && at <= until);
      if (change) return change;
    }
    return undefined;
  }

  /** The other instant at which clocks read the same, in the hour that they show twice. */
  twinOf(instant: number): number | undefined {
    const change = this.firstChange(instant - DAY_MS, instant + DAY_MS);
    if (!change || instant < change.at + change.shift || instant >= change.at - change.shift) return undefined;
    return instant < change.at ? instant - change.shift : instant + change.shift;
  }

  private block(index: number): Block {
    if (!this.blocks.has(index)) this.blocks.set(index, this.survey(index * BLOCK_MS));
    return this.blocks.get(index)!;
  }

  private survey(start: number): Block {
    const block: Block = { startOffset: this.lookUp(start), changes: [] };
    for (let probe = start, offset = block.startOffset; probe < start + BLOCK_MS; probe += PROBE_MS) {
      const shift = this.lookUp(probe + PROBE_MS) - offset;
      if (shift === 0) continue;
      const at = firstSecondWhen(probe, probe + PROBE_MS, (instant) => this.lookUp(instant) !== offset);
      block.changes.push({ at, shift });
      offset += shift;
    }
    return block;
  }
}

/** Bisects between two whole seconds. `holds` must be false at `low`, and true from some point up to `high`. */
export function firstSecondWhen(low: number, high: number, holds: (instant: number) => boolean): number {
  while (high - low > 1000) {
    const middle = low + Math.floor((high - low) / 2000) * 1000;
    if (holds(middle)) high = middle;
    else low = middle;
  }
  return high;
}

function offsetLookup(name: string): (instant: number) => number {
  if (/^(?:UTC|Z|[+-](?:0\d|1[0-4]):?[0-5]\d)$/.test(name)) return () => readOffset(name);
  const advice = 'Use a name such as Europe/Berlin, or an offset such as +05:30';
  if (name.length === 3 && !THREE_LETTER_ZONES.test(name)) {
    throw new PillionError(`${show(name)} is neither a weekday nor the full name of a time zone. ${advice}`);
  }
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
    return (instant) => readOffset(format.format(instant));
  } catch {
    throw new PillionError(`${show(name)} is not a time zone. ${advice}`);
  }
}

function readOffset(text: string): number {
  const [, sign = '+', hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)/.exec(text) ?? [];
  return (sign === '+' ? 1 : -1) * (+hours * 60 + +minutes) * 60_000;
}
