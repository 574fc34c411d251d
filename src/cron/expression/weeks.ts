const WEEK_MS = 7 * 86_400_000;
// A Monday. sidekiq-cron counts the weeks of `%` from it, through et-orbi 1.4.
const WEEK_ZERO = Date.UTC(2018, 11, 31);

export type DayTest = (midnight: Date) => boolean;

/** What may follow a weekday that node-cron has no word for: `#-2`, the month's last but one, and `%2+1`, odd weeks. */
export function weekTest(suffix: string): DayTest | undefined {
  const [, fromEnd, every, offset = '0'] = /^(?:#-([2-5])|%([1-9]\d?)(?:\+(\d\d?))?)$/.exec(suffix) ?? [];
  if (every) return (day) => (Math.floor((+day - WEEK_ZERO) / WEEK_MS) - +offset) % +every === 0;
  if (!fromEnd) return undefined;
  const isInMonth = (day: Date, weeksLater: number) =>
    new Date(+day + weeksLater * WEEK_MS).getUTCMonth() === day.getUTCMonth();
  return (day) => isInMonth(day, +fromEnd - 1) && !isInMonth(day, +fromEnd);
}
