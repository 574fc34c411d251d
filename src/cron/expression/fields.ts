import { validateDetailed, type ParsedFields } from 'node-cron';
import { PillionError, show } from '../../errors';

interface Field {
  label: string;
  min: number;
  max: number;
  names?: RegExp;
  /** What else it may hold, for error messages. */
  also?: string;
  /** Translates what only this field may hold. */
  special?: (item: string) => string | undefined;
}

const MONTH_NAME =
  /^(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)$/;
const WEEKDAY_NAME = /^(?:(?:sun|mon|fri)(?:day)?|tue(?:sday)?|wed(?:nesday)?|thu(?:rsday)?|sat(?:urday)?)$/;

const FIELDS: Record<keyof ParsedFields, Field> = {
  second: { label: 'second', min: 0, max: 59 },
  minute: { label: 'minute', min: 0, max: 59 },
  hour: { label: 'hour', min: 0, max: 23, special: hourTwentyFour },
  dayOfMonth: { label: 'day of the month', min: 1, max: 31, also: ', or L', special: relativeDayOfMonth },
  month: { label: 'month', min: 1, max: 12, names: MONTH_NAME, also: ', or jan to dec' },
  dayOfWeek: {
    label: 'weekday',
    min: 0,
    max: 7,
    names: WEEKDAY_NAME,
    also: ', or sun to sat, or forms such as mon#2 and fri#L',
    special: weekdayOfMonth,
  },
};

/** Expands six fields in lower case. sidekiq-cron's spellings are first put into node-cron's. */
export function readFields(written: readonly string[]): ParsedFields {
  const rules = Object.values(FIELDS);
  const translated = rules.map((field, position) =>
    written[position]!.split(',')
      .map((item) => field.special?.(item) ?? translateRange(item, field) ?? refuse(item, field))
      .join(),
  );
  const { fields, errors } = validateDetailed(translated.join(' '));
  if (fields) return fields;
  const position = Object.keys(FIELDS).indexOf(errors[0]!.field);
  if (errors[0]!.message.includes('impossible')) throw new PillionError('none of its months has such a day');
  return refuse(written[position]!, rules[position]!);
}

/** Whether a word could be the last field, and so is not a time zone. */
export function looksLikeWeekdays(word: string): boolean {
  return /^[\d*?/]/.test(word) || WEEKDAY_NAME.test(/^[a-z]*/.exec(word.toLowerCase())![0]);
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
    `crons disagree on the weekdays ${show(item)}. Give the range an end, as in ${first}-6${step}`,
  );
}

function isValue(value: string, { min, max, names }: Field): boolean {
  return /^\d\d?$/.test(value) ? +value >= min && +value <= max : Boolean(names?.test(value));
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

function refuse(item: string, { label, min, max, also = '' }: Field): never {
  throw new PillionError(`${show(item)} is not a valid ${label}. Use ${min} to ${max}${also}, with * , - and /`);
}
