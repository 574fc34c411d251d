import { PillionError } from '../../errors';
import { Calendar } from './calendar';
import { looksLikeWeekdays, readFields } from './fields';
import { fieldsOfPhrase } from './plain-english';
import { firstSecondWhen, TimeZone } from './time-zone';

const MAX_LENGTH = 1000;

const NICKNAMES = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@noon', '0 12 * * *'],
  ['@hourly', '0 * * * *'],
]);

/** A cron expression as sidekiq-cron reads it. Its ticks are whole seconds, in epoch milliseconds. */
export class CronExpression {
  readonly namesZone: boolean;
  /** Whether Ruby may find other ticks: it draws `~` afresh at each poll, and its versions count `%` differently. */
  readonly isDisputed: boolean;
  private readonly zone: TimeZone;
  private readonly calendar: Calendar;
  /** Whether it also fires on the second pass through the hour that clocks repeat. */
  private readonly repeats: boolean;

  /** Throws a PillionError whose message is the reason alone. `seed` decides what `~` picks. */
  constructor(text: string, seed = '') {
    const { fields, zone } = split(text);
    const [, minutes, , days, , weekdays] = fields;
    // As in Fugit, sidekiq-cron's parser: `*/2` restricts the day and `1-31` does not, and `&` asks for both.
    const either = !/^(?:[*?]|1-31)(?:\/1)?$|^1?\/1$|&$/.test(days!) && !/^[*?]$|&$/.test(weekdays!);
    const plain = fields.map((field) => (field === days || field === weekdays ? field.replace(/&$/, '') : field));
    this.calendar = new Calendar(readFields(plain, seed), either ? 'either' : 'both');
    this.namesZone = zone !== undefined;
    this.isDisputed = /[~%]/.test(text);
    this.zone = TimeZone.named(zone ?? 'UTC');
    this.repeats = this.calendar.hasEveryHour || minutes!.includes('*');
    if (this.calendar.firstFrom(0) === Infinity) throw new PillionError('none of its months has such a day');
  }

  /** The first tick later than `after`. A time of day that clocks skip comes at the moment that they jump. */
  next(after: number): number {
    let position = wholeSecond(after);
    let earliest = position + 1000;
    for (;;) {
      const offset = this.zone.offsetAt(position);
      const tick = this.calendar.firstFrom(earliest + offset) - offset;
      if (tick === Infinity) return tick;
      const change = this.zone.firstChange(position, tick);
      if (change) {
        if (tick < change.at + change.shift && !this.calendar.hasEveryHour) return change.at;
        position = earliest = change.at;
      } else if (this.repeats || (this.zone.twinOf(tick) ?? tick) >= tick) {
        return tick;
      } else {
        earliest = tick + 1000;
      }
    }
  }

  /** The last tick up to `now`, given one that is no later than that. */
  latest(knownTick: number, now: number): number {
    const isLast = (instant: number) => this.next(instant) > now;
    return isLast(knownTick) ? knownTick : firstSecondWhen(knownTick, wholeSecond(now), isLast);
  }

  /** When clocks will show a tick's time again, if they will and that is not a tick too. */
  echoOf(tick: number): number | undefined {
    return this.repeats ? undefined : this.zone.twinOf(tick);
  }
}

function split(text: string): { fields: string[]; zone: string | undefined } {
  if (text.length > MAX_LENGTH) throw new PillionError(`it is longer than ${MAX_LENGTH} characters`);
  const [first = '', ...rest] = /^\s*[a-z]/i.test(text) ? fieldsOfPhrase(text.trim()) : text.trim().split(/\s+/);
  const nickname = NICKNAMES.get(first.toLowerCase());
  if (first.startsWith('@') && (!nickname || rest.length > 1)) {
    throw new PillionError(`use one of ${[...NICKNAMES.keys()].join(', ')}, with at most a time zone after it`);
  }
  const words = [...(nickname?.split(' ') ?? [first]), ...rest];
  const endsInZone = nickname ? rest.length > 0 : words.length > 5 && !looksLikeWeekdays(words.at(-1)!);
  const zone = endsInZone ? words.pop() : undefined;
  if (words.length !== 5 && words.length !== 6) {
    throw new PillionError('it needs five fields (minute, hour, day, month, weekday), or six with the second first');
  }
  return { fields: (words.length === 5 ? ['0', ...words] : words).map((word) => word.toLowerCase()), zone };
}

function wholeSecond(instant: number): number {
  return Math.floor(instant / 1000) * 1000;
}
