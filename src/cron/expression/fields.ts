import { hash } from 'node:crypto';
import { validateDetailed, type ParsedFields } from 'node-cron';
import { PillionError, show } from '../../errors';
import { type DayTest, weekTest } from './weeks';

export interface Fields extends ParsedFields {
  /** Weekdays that count only in some weeks, beside those in `dayOfWeek`. */
  someWeeks: DayTest[];
}

interface Field {
  label: string;
  min: number;
  max: number;
  /** The names of its values, from `min` on. Their first three letters will do. */
  names?: string[];
  /** The highest value that `~` picks unless told otherwise, where that is not `max`. */
  maxPicked?: number;
  /** What else it may hold, for error messages. */
  also?: string;
  /** Translates what only this field may hold. */
  special?: (item: string) => string | undefined;
}

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const WEEKDAYS = 'sunday monday tuesday wednesday thursday friday saturday'.split(' ');

const FIELDS: Record<keyof ParsedFields, Field> = {
  second: { label: 'second', min: 0, max: 59 },
  minute: { label: 'minute', min: 0, max: 59 },
  hour: { label: 'hour', min: 0, max: 23, special: hourTwentyFour },
  dayOfMonth: {
    label: 'day of the month',
    min: 1,
    max: 31,
    maxPicked: 28,
    also: ', or L',
    special: relativeDayOfMonth,
  },
  month: { label: 'month', min: 1, max: 12, names: MONTHS, also: ', or jan to dec' },
  dayOfWeek: {
    label: 'weekday',
    min: 0,
    max: 7,
    maxPicked: 6,
    names: WEEKDAYS,
    also: ', or sun to sat, or forms such as mon#2, fri#L and tue%2',
    special: weekdayOfMonth,
  },
};

/** Expands six fields in lower case. sidekiq-cron's spellings are first put into node-cron's. `seed` decides each `~`. */
export function readFields(written: readonly string[], seed: string): Fields {
  const rules = Object.values(FIELDS);
  const items = rules.map((field, position) =>
    written[position]!.split(',').map((item) => pick(item, field, seed) ?? item),
  );
  const someWeeks = items.at(-1)!.flatMap((item) => weekdayInSomeWeeks(item) ?? []);
  const everyWeek = items.pop()!.filter((item) => !weekdayInSomeWeeks(item));
  const translated = [...items, everyWeek].map((list, position) => list.map((it) => translate(it, rules[position]!)));
  const { fields, errors } = validateDetailed(translated.map((list) => list.join() || '*').join(' '));
  if (fields) return { ...fields, dayOfWeek: everyWeek.length > 0 ? fields.dayOfWeek : [], someWeeks };
  const position = Object.keys(FIELDS).indexOf(errors[0]!.field);
  if (errors[0]!.message.includes('impossible')) throw new PillionError('none of its months has such a day');
  return refuse(written[position]!, rules[position]!);
}

/** Whether a word could be the last field, and so is not a time zone. */
export function looksLikeWeekdays(word: string): boolean {
  return /^[\d*?/~]/.test(word) || isValue(/^[a-z]*/.exec(word.toLowerCase())![0], FIELDS.dayOfWeek);
}

function translate(item: string, field: Field): string {
  return field.special?.(item) ?? translateRange(item, field) ?? refuse(item, field);
}

/** `10~20` is one value of that range, and `~/15` a step from one of the first 15. Every process picks the same. */
function pick(item: string, field: Field, seed: string): string | undefined {
  const match = /^(\w*)~(\w*)(?:\/([1-9]\d?))?$/.exec(item);
  if (!match) return undefined;
  const { min, max, maxPicked = max } = field;
  const [first, last] = [match[1] ? numberOf(match[1], field) : min, match[2] ? numberOf(match[2], field) : maxPicked];
  if (first === undefined || last === undefined || first > last) return undefined;
  const step = match[3];
  const choices = Math.min(last - first + 1, Number(step ?? Infinity));
  const picked = first + (hash('sha256', `${seed} ${field.label}`, 'buffer').readUInt32BE() % choices);
  return step ? `${picked}-${last}/${step}` : `${picked}`;
}

/** Also checks the item, since node-cron takes `1*` for `10-59`, and `70-5` for `10-5`. */
function translateRange(item: string, field: Field): string | undefined {
  const match = /^(?:\*|(\w+)(?:-(\w+))?)?(\/0*[1-9]\d{0,2})?$/.exec(item);
  if (!match || item === '') return undefined;
  const [, first, last, step = ''] = match;
  if (first === undefined) return `*${step}`;
  if (![first, last ?? first].every((value) => isValue(value, field))) return undefined;
  if (last !== undefined || step === '') return item;
  if (field !== FIELDS.dayOfWeek) return `${first}-${field.max}${step}`;
  throw new PillionError(
    `for the weekdays ${show(item)}, sidekiq-cron reads ${first} alone and other crons ${first}-6${step}. Write one of these`,
  );
}

function numberOf(value: string, { min, max, names = [] }: Field): number | undefined {
  const isNamed = (name: string) => value === name || value === name.slice(0, 3);
  const number = /^\d\d?$/.test(value) ? +value : min + names.findIndex(isNamed);
  return number >= min && number <= max ? number : undefined;
}

function isValue(value: string, field: Field): boolean {
  return numberOf(value, field) !== undefined;
}

function hourTwentyFour(item: string): string | undefined {
  if (item === '24') return '0';
  const [, first, step = ''] = /^([01]?\d|2[0-3])-24(\/[1-9]\d?)?$/.exec(item) ?? [];
  return first && `${first}-${+first === 0 ? 23 : 0}${step}`;
}

function relativeDayOfMonth(item: string): string | undefined {
  if (item === '?') return '*';
  if (/^(?:l-\d\d?|lw|\d\d?w)$/.test(item)) return item;
  const [, from] = /^(0?[1-9]|[12]\d|3[01])-(?:l|last|-1)$/.exec(item) ?? [];
  if (from) return `${from}-31`;

  // -1 is the last day, -2 the one before, and -7-L the last seven.
  const [, first, last = first] = /^-([1-9]\d?)(?:--([1-9]\d?))?$/.exec(item.replaceAll(/last|l/g, '-1')) ?? [];
  if (!first || +first < +last!) return undefined;
  const daysBefore = Array.from({ length: +first - +last! + 1 }, (_, index) => +last! - 1 + index);
  return daysBefore.map((days) => (days === 0 ? 'L' : `L-${days}`)).join();
}

function weekdayOfMonth(item: string): string | undefined {
  if (item === '?') return '*';
  const [, weekday = '', nth] = /^(\w+?)(?:#([1-5])|#last|#-1|#?l)$/.exec(item) ?? [];
  if (!isValue(weekday, FIELDS.dayOfWeek)) return undefined;
  return nth ? item : `${weekday}L`;
}

function weekdayInSomeWeeks(item: string): DayTest | undefined {
  const [, name = '', suffix = ''] = /^(\w+)(.*)$/.exec(item) ?? [];
  const [weekday, isInWeek] = [numberOf(name, FIELDS.dayOfWeek), weekTest(suffix)];
  if (weekday === undefined || !isInWeek) return undefined;
  return (day) => day.getUTCDay() === weekday % 7 && isInWeek(day);
}

function refuse(item: string, { label, min, max, also = '' }: Field): never {
  throw new PillionError(`${show(item)} is not a valid ${label}. Use ${min} to ${max}${also}, with * , - and /`);
}
