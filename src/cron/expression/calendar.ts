import { createTask } from 'node-cron';
import { ignore } from '../../support/promises';
import type { Fields } from './fields';
import type { DayTest } from './weeks';

// The longest wait that can be written is for a fifth Monday in February.
const HORIZON_MS = 41 * 366 * 86_400_000;

const matchers = new Map<string, DayTest>();

/** Which readings of a wall clock an expression matches. A reading is written as the UTC time that looks the same. */
export class Calendar {
  private readonly months: Set<number>;
  private readonly hours: number[];
  private readonly minutes: number[];
  private readonly seconds: number[];
  private readonly hasDay: DayTest;

  constructor(fields: Fields, days: 'either' | 'both') {
    this.months = new Set(fields.month);
    this.hours = ascending(fields.hour);
    this.minutes = ascending(fields.minute);
    this.seconds = ascending(fields.second);
    const inMonth = dayTest(
      fields.dayOfMonth,
      (day) => day.getUTCDate(),
      (items) => `0 0 ${items} * *`,
    );
    const inEveryWeek = dayTest(
      fields.dayOfWeek,
      (day) => day.getUTCDay(),
      (items) => `0 0 * * ${items}`,
    );
    const inWeek: DayTest = (day) => inEveryWeek(day) || fields.someWeeks.some((test) => test(day));
    this.hasDay = days === 'either' ? (day) => inMonth(day) || inWeek(day) : (day) => inMonth(day) && inWeek(day);
  }

  get hasEveryHour(): boolean {
    return this.hours.length === 24;
  }

  /** The first match at or after `reading`, which is a whole second. Infinity if there is none. */
  firstFrom(reading: number): number {
    const day = new Date(reading);
    day.setUTCHours(0, 0, 0);
    while (+day < reading + HORIZON_MS) {
      if (!this.months.has(day.getUTCMonth() + 1)) {
        day.setUTCMonth(day.getUTCMonth() + 1, 1);
        continue;
      }
      const second = this.hasDay(day) ? this.firstSecondFrom((reading - +day) / 1000) : undefined;
      if (second !== undefined) return +day + second * 1000;
      day.setUTCDate(day.getUTCDate() + 1);
    }
    return Infinity;
  }

  /** Both are counted from midnight. */
  private firstSecondFrom(earliest: number): number | undefined {
    for (const hour of this.hours) {
      if ((hour + 1) * 3600 <= earliest) continue;
      for (const minute of this.minutes) {
        const start = hour * 3600 + minute * 60;
        if (start + 60 <= earliest) continue;
        const second = this.seconds.find((candidate) => start + candidate >= earliest);
        if (second !== undefined) return start + second;
      }
    }
    return undefined;
  }
}

function ascending(values: number[]): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}

/** Numbers are looked up. Items such as `L` and `1#2` are left to node-cron. */
function dayTest(items: (number | string)[], numberOf: (day: Date) => number, expressionOf: (items: string) => string) {
  const numbers = new Set(items);
  const special = items.filter((item) => typeof item === 'string');
  const isSpecial = special.length > 0 ? matcherFor(expressionOf(special.join())) : () => false;
  return (day: Date) => numbers.has(numberOf(day)) || isSpecial(day);
}

/** node-cron's match is slow, so entries with the same special days share its answers. */
function matcherFor(expression: string): DayTest {
  if (matchers.has(expression)) return matchers.get(expression)!;
  const task = createTask(expression, ignore, { timezone: 'UTC' });
  // It still matches, and is out of the list of tasks that the application may share.
  void task.destroy();
  const answers = new Map<number, boolean>();
  const matcher: DayTest = (day) => answers.get(+day) ?? answers.set(+day, task.match(day)).get(+day)!;
  matchers.set(expression, matcher);
  return matcher;
}
