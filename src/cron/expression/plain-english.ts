import { PillionError, show } from '../../errors';

const ZONE = /\s+(?:(?:in|on)\s+)?(\w+\/[\w/+-]+|UTC|GMT|Z|[+-]\d\d:?\d\d)$/;
const SEPARATOR = / ?,(?: and | or | ?)| and | or /;
const INTERVAL =
  /^every (\d\d?)? ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?)(?: (?:at|on) (?:minutes?|mins?) (.+))?$/;
const DAYS_AND_TIMES = /^every (.+?)(?: at (.+))?$/;
const TIME = /^(\d\d?|[a-z]+?)(?::(\d\d)| o'clock)? ?(am|pm)?$/;
const HOURS = 'midnight one two three four five six seven eight nine ten eleven twelve'.split(' ');

/** Puts the common phrases that sidekiq-cron reads, such as `every monday at 9:30`, into fields and a time zone. */
export function fieldsOfPhrase(text: string): string[] {
  const zone = ZONE.exec(text);
  const phrase = text.slice(0, zone?.index).toLowerCase().replaceAll(/\s+/g, ' ');
  const fields = readInterval(phrase) ?? readDaysAndTimes(phrase);
  if (fields) return [...fields.split(' '), ...(zone ? [zone[1]!] : [])];
  throw new PillionError(
    "it is not a phrase that Pillion reads, such as 'every 5 minutes' or 'every monday at 4:30'. " +
      "Write fields, as in '30 4 * * 1'",
  );
}

function readInterval(phrase: string): string | undefined {
  const [, count, unit, minutes] = INTERVAL.exec(phrase) ?? [];
  if (unit?.startsWith('h')) return `${minutes ? listOf(minutes).join() : 0} ${step(count, 24, 'hours')} * * *`;
  if (!unit || minutes) return undefined;
  return unit.startsWith('m') ? `${step(count, 60, 'minutes')} * * * *` : `${step(count, 60, 'seconds')} * * * * *`;
}

function readDaysAndTimes(phrase: string): string | undefined {
  const [, which = '', when = 'midnight'] = DAYS_AND_TIMES.exec(phrase) ?? [];
  const [days, times] = [readDays(which), readTimes(when)];
  return days && times && `${times} ${days}`;
}

/** Gives the day of the month, the month and the weekday. */
function readDays(phrase: string): string | undefined {
  if (phrase === 'weekday') return '* * 1-5';
  if (/^(?:1 )?week$/.test(phrase)) return '* * 0';
  if (/^(?:1 )?year$/.test(phrase)) return '1 1 *';

  const [, count, unit, on] = /^(?:(\d\d?) )?(day|month)s?(?: on (?:the|days?) (.+))?$/.exec(phrase) ?? [];
  if (unit === 'day') return on ? undefined : `${step(count, 31, 'days')} * *`;
  const monthDays = unit ? (on ?? '1') : /^(.+) of the month$/.exec(phrase)?.[1];
  if (monthDays) {
    const days = listOf(monthDays).map((day) => day.replace(/^(?:the )?(?:first|(\d+)(?:st|nd|rd|th))$/, ordinal));
    return days.every((day) => /^(?:\d+|last)$/.test(day))
      ? `${days.join()} ${step(count, 12, 'months')} *`
      : undefined;
  }

  const weekdays = listOf(phrase.replace(/^week on /, '').replaceAll(/ to | through | ?- ?/g, '-'));
  const areNames = weekdays.every((item) => /^(?:sun|mon|tue|wed|thu|fri|sat)[a-z-]*$/.test(item));
  return areNames ? `* * ${weekdays.join()}` : undefined;
}

/** Gives the minute and the hour. */
function readTimes(phrase: string): string | undefined {
  const times = listOf(phrase).map(readTime);
  if (!times.every((time) => time !== undefined)) return undefined;
  const [hours, minutes] = [new Set(times.map(({ hour }) => hour)), new Set(times.map(({ minute }) => minute))];
  // sidekiq-cron would keep some of the times and drop the others.
  if (hours.size * minutes.size > times.length) {
    throw new PillionError(`one cron cannot fire at just ${show(phrase)}. Give each time an entry`);
  }
  return `${[...minutes].join()} ${[...hours].join()}`;
}

function readTime(phrase: string): { hour: number; minute: number } | undefined {
  const [, name = '', minute = '0', half] = TIME.exec(phrase.replace('noon', 'twelve')) ?? [];
  const hour = /^\d/.test(name) ? +name : HOURS.indexOf(name);
  if (hour < 0 || (half && hour > 12)) return undefined;
  return { hour: half ? (hour % 12) + (half === 'pm' ? 12 : 0) : hour, minute: +minute };
}

/** A step starts over with each hour, day, month or year, so `every 90 minutes` would fire hourly. */
function step(count: string | undefined, most: number, units: string): string {
  if (count === undefined || +count === 1) return '*';
  if (+count <= most) return `*/${count}`;
  throw new PillionError(`a cron cannot count past ${most} ${units}. List the times, in several entries if need be`);
}

function ordinal(_phrase: string, digits = '1'): string {
  return digits;
}

function listOf(phrase: string): string[] {
  return phrase.split(SEPARATOR);
}
