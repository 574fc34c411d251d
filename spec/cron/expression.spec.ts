import * as fc from 'fast-check';
import { createTask, getTasks } from 'node-cron';
import { PillionError } from 'pillion';
import { CronExpression } from '../../src/cron/expression/cron-expression';
import { fuzzed } from '../support';

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const PHRASE_WORDS = '0 5 31 9:30 pm day month hour minute mon to at on the last and , noon UTC'.split(' ');
const seeded = (numRuns) => fuzzed(20_270_102, numRuns);
const brief = (time) => new Date(time).toISOString().replace(/(?::00)?\.000Z$/, '');

function ticks(text, from, count, seed = '') {
  const expression = new CronExpression(text, seed);
  let time = Date.parse(`${from}Z`);
  return Array.from({ length: count }, () => brief((time = expression.next(time))));
}

describe('a cron expression', () => {
  // 1 January 2027 is a Friday.
  it.each([
    ['*/20 * * * *', '2027-01-01T00:20', '2027-01-01T00:40', '2027-01-01T01:00'],
    ['5/25 * * * *', '2027-01-01T00:05', '2027-01-01T00:30', '2027-01-01T00:55', '2027-01-01T01:05'],
    ['/30 * * * *', '2027-01-01T00:30', '2027-01-01T01:00'],
    ['15,45 0 0 * * *', '2027-01-01T00:00:15', '2027-01-01T00:00:45', '2027-01-02T00:00:15'],
    ['0 0 12 * * MON', '2027-01-04T12:00', '2027-01-11T12:00'],
    [' 0\t23-1  * * * ', '2027-01-01T01:00', '2027-01-01T23:00', '2027-01-02T00:00'],
    ['0 23-24 * * *', '2027-01-01T23:00', '2027-01-02T00:00', '2027-01-02T23:00'],
    ['@yearly', '2028-01-01T00:00'],
    ['@annually', '2028-01-01T00:00'],
    ['@monthly', '2027-02-01T00:00'],
    ['@weekly', '2027-01-03T00:00'],
    ['@daily', '2027-01-02T00:00'],
    ['@midnight', '2027-01-02T00:00'],
    ['@noon', '2027-01-01T12:00'],
    ['@hourly', '2027-01-01T01:00'],
    ['@daily Asia/Tokyo', '2027-01-01T15:00'],
    ['0 9 * * * America/New_York', '2027-01-01T14:00'],
    ['0 0 9 * * * +05:30', '2027-01-01T03:30'],
    ['0 0 L * *', '2027-01-31T00:00', '2027-02-28T00:00'],
    ['0 0 last * *', '2027-01-31T00:00'],
    ['0 0 -2 * *', '2027-01-30T00:00', '2027-02-27T00:00'],
    ['0 0 -2-L * *', '2027-01-30T00:00', '2027-01-31T00:00', '2027-02-27T00:00'],
    ['0 0 30-L * *', '2027-01-30T00:00', '2027-01-31T00:00', '2027-03-30T00:00'],
    ['0 0 * * mon#2', '2027-01-11T00:00', '2027-02-08T00:00'],
    ['0 0 * * fri#L', '2027-01-29T00:00', '2027-02-26T00:00'],
    ['0 0 * * 5#-1,0L', '2027-01-29T00:00', '2027-01-31T00:00'],
    ['0 0 * * fri#-2', '2027-01-22T00:00', '2027-02-19T00:00'],
    ['0 0 * * 7#-5,mon#1', '2027-01-03T00:00', '2027-01-04T00:00', '2027-02-01T00:00'],
    ['0 0 * * tue%2', '2027-01-05T00:00', '2027-01-19T00:00'],
    ['0 0 * * tue%2+1', '2027-01-12T00:00', '2027-01-26T00:00'],
    ['every 20 minutes', '2027-01-01T00:20', '2027-01-01T00:40'],
    ['every day at five', '2027-01-01T05:00', '2027-01-02T05:00'],
    ['Every Monday at 9:30 pm in Asia/Tokyo', '2027-01-04T12:30', '2027-01-11T12:30'],
    ['every month on the 1st and 15th at noon', '2027-01-01T12:00', '2027-01-15T12:00'],
    ['0 0 * * sat-7', '2027-01-02T00:00', '2027-01-03T00:00', '2027-01-09T00:00'],
    ['0 0 13 * fri', '2027-01-08T00:00', '2027-01-13T00:00', '2027-01-15T00:00'],
    ['0 0 13 * fri&', '2027-08-13T00:00'],
    ['0 0 1 march/6 ?', '2027-03-01T00:00', '2027-09-01T00:00', '2028-03-01T00:00'],
    ['0 0 29 feb *', '2028-02-29T00:00', '2032-02-29T00:00'],
    ['0 0 * 2 1#5', '2044-02-29T00:00'],
  ])('%j fires at %s', (text, ...expected) => {
    expect(ticks(text, '2027-01-01T00:00', expected.length)).toEqual(expected);
  });

  it.each([
    ['* * * *', 'five fields'],
    ['0 0 0 * * * 2027', 'five fields'],
    ['60 * * * *', "'60' is not a valid minute. Use 0 to 59"],
    ['70-5 * * * *', "'70-5' is not a valid minute"],
    ['1* * * * *', "'1*' is not a valid minute"],
    ['*/0 * * * *', "'*/0' is not a valid minute"],
    ['1,,2 * * * *', "'' is not a valid minute"],
    ['0 25 * * *', "'25' is not a valid hour"],
    ['0 0 0 * *', "'0' is not a valid day of the month"],
    ['0 0 L-40 * *', "'l-40' is not a valid day of the month"],
    ['0 0 * janfeb *', "'janfeb' is not a valid month"],
    ['0 0 * * mon#6', "'mon#6' is not a valid weekday"],
    ['0 0 * * mon%0', "'mon%0' is not a valid weekday"],
    ['40~20 * * * *', "'40~20' is not a valid minute"],
    ['0 0 * * 1/2', 'sidekiq-cron reads 1 alone and other crons 1-6/2'],
    ['0 0 30 2 *', 'none of its months has such a day'],
    ['0 0 L-30 2 *', 'none of its months has such a day'],
    ['0 0 * * * Mars/Olympus', "'Mars/Olympus' is not a time zone"],
    ['0 0 * * * BST', "'BST' is neither"],
    ['@reboot', 'use one of @yearly'],
    ['every day from 9 to 5', 'not a phrase that Pillion reads'],
    ['every day at teatime', 'not a phrase that Pillion reads'],
    ['every day at 25:00', "'25' is not a valid hour"],
    ['every day at 9:15 and 17:45', 'Give each time an entry'],
    ['every 90 minutes', 'cannot count past 60 minutes'],
    ['1,'.repeat(600), 'longer than 1000'],
  ])('refuses %j', (text, reason) => {
    expect(() => new CronExpression(text)).toThrow(reason);
  });

  it('picks for ~ one value of the range, which depends on nothing but the seed', () => {
    const picks = (text) => Array.from({ length: 100 }, (_, seed) => ticks(text, '2027-01-01T00:00', 2, `${seed}`));
    expect(picks('~ ~ * * ~')).toEqual(picks('~ ~ * * ~'));
    expect([...new Set(picks('10~11 0 * * mon~tue').map(String))].sort()).toEqual([
      '2027-01-04T00:10,2027-01-11T00:10',
      '2027-01-04T00:11,2027-01-11T00:11',
      '2027-01-05T00:10,2027-01-12T00:10',
      '2027-01-05T00:11,2027-01-12T00:11',
    ]);
    expect(new Set(picks('~/2 1 * * *').map(String))).toEqual(
      new Set(['2027-01-01T01:00,2027-01-01T01:02', '2027-01-01T01:01,2027-01-01T01:03']),
    );
  });

  it("leaves no task in node-cron's list", () => {
    const before = getTasks().size;
    expect(ticks('0 0 L * 1#1', '2027-01-01T00:00', 1)).toEqual(['2027-01-04T00:00']);
    expect(getTasks().size).toBe(before);
  });
});

describe('when clocks change', () => {
  it('runs a daily job whose time is skipped as they jump', () => {
    const expected = ['2027-03-13T07:30', '2027-03-14T07:00', '2027-03-15T06:30'];
    expect(ticks('30 2 * * * America/New_York', '2027-03-13T00:00', 3)).toEqual(expected);
    expect(ticks('30 2 * * * America/New_York', '2027-03-14T06:59:59', 1)).toEqual([expected[1]]);
  });

  it('runs a daily job whose time comes twice only the first time', () => {
    const expected = ['2027-11-06T05:30', '2027-11-07T05:30', '2027-11-08T06:30'];
    expect(ticks('30 1 * * * America/New_York', '2027-11-06T00:00', 3)).toEqual(expected);
    expect(ticks('30 1 * * * America/New_York', '2027-11-07T06:10', 1)).toEqual([expected[2]]);
  });

  // Havana changes at midnight, and Lord Howe by half an hour.
  const ZONES = ['America/New_York', 'Europe/Berlin', 'America/Havana', 'Australia/Lord_Howe', 'Africa/Casablanca'];

  it.each(ZONES)('runs a daily job once on every day of the year in %s', (timeZone) => {
    const date = new Intl.DateTimeFormat('en-CA', { timeZone });
    for (const time of ['0 0', '45 0', '45 1', '0 2', '15 2', '0 3']) {
      const days = ticks(`${time} * * * ${timeZone}`, '2026-01-01T12:00', 365).map((tick) =>
        date.format(new Date(`${tick}Z`)),
      );
      expect(new Set(days).size).toBe(365);
      expect(Date.parse(days.at(-1)) - Date.parse(days[0])).toBe(364 * DAY);
    }
  });

  it.each([
    ['* * * * *', 60_000],
    ['30 * * * *', HOUR],
  ])('never pauses or hurries %j', (text, gap) => {
    for (const from of ['2027-03-14T05:30', '2027-11-07T04:30']) {
      const times = ticks(`${text} America/New_York`, from, 200).map((tick) => Date.parse(`${tick}Z`));
      expect(times).toEqual(times.map((_, index) => Date.parse(`${from}Z`) + (index + 1) * gap));
    }
  });
});

describe('any expression', () => {
  function field(min, max) {
    const value = fc.integer({ min, max });
    const step = fc.integer({ min: 1, max });
    const item = fc.oneof(
      value.map(String),
      fc.tuple(value, value).map((ends) => ends.join('-')),
      fc.tuple(value, value, step).map(([from, to, by]) => `${from}-${to}/${by}`),
      step.map((by) => `*/${by + 1}`),
    );
    return fc.oneof(fc.constant('*'), fc.array(item, { minLength: 1, maxLength: 3 }).map(String));
  }
  const days = fc.oneof(field(2, 28), fc.constantFrom('L', 'L-3', '15W'));
  const weekdays = fc.oneof(field(0, 6), fc.constantFrom('1#2', '5L'));
  const instant = fc.integer({ min: Date.UTC(2026, 0), max: Date.UTC(2036, 0) });
  const zone = fc.constantFrom('UTC', 'America/New_York', 'Australia/Lord_Howe', 'America/Santiago');
  const anyText = fc.tuple(field(0, 59), field(0, 59), field(0, 23), days, field(1, 12), weekdays, zone);

  function matcher(text, timezone) {
    const task = createTask(text, () => {}, { timezone });
    void task.destroy();
    return (time) => task.match(new Date(time));
  }

  it("fires at the first time that node-cron's own match accepts, taking day or weekday", async () => {
    const property = fc.property(field(0, 23), days, weekdays, instant, (hour, day, weekday, after) => {
      const inMonth = matcher(`0 ${hour} ${day} * *`, 'Asia/Tokyo');
      const inWeek = matcher(`0 ${hour} * * ${weekday}`, 'Asia/Tokyo');
      const isTick = (time) =>
        [day, weekday].includes('*') ? inMonth(time) && inWeek(time) : inMonth(time) || inWeek(time);
      let expected = (Math.floor(after / HOUR) + 1) * HOUR;
      while (!isTick(expected)) expected += HOUR;
      expect(new CronExpression(`0 ${hour} ${day} * ${weekday} Asia/Tokyo`).next(after)).toBe(expected);
    });
    await fc.assert(property, seeded(150));
  });

  it('has the same ticks from wherever one looks, forwards or backwards', async () => {
    const nearChange = fc
      .tuple(fc.constantFrom('2027-03-14T07:00Z', '2027-11-07T06:00Z', '2027-04-03T15:00Z'), fc.nat(4 * HOUR))
      .map(([change, offset]) => Date.parse(change) - 2 * HOUR + offset);
    const fraction = fc.nat(999).map((thousandths) => thousandths / 1000);
    const property = fc.property(anyText, fc.oneof(instant, nearChange), fraction, (words, after, part) => {
      const expression = new CronExpression(words.join(' '));
      const first = expression.next(after);
      const second = expression.next(first);
      const third = expression.next(second);
      expect(first).toBeGreaterThan(after);
      expect(first % 1000).toBe(0);
      expect(expression.next(Math.floor(after + (first - after) * part))).toBe(first);
      expect(expression.latest(first, Math.floor(second + (third - second) * part))).toBe(second);
    });
    await fc.assert(property, seeded(1000));
  });

  it('is either refused with a reason, or fires', async () => {
    const unit = fc.constantFrom(...'0 1 2 7 24 31 * * * - / , # ? & ~ % L w mon jan @daily UTC \u0000'.split(' '));
    const words = fc.array(fc.oneof(fc.constantFrom('*', '*', '1'), fc.string({ unit, maxLength: 3 })), {
      minLength: 4,
      maxLength: 7,
    });
    function outcome(text) {
      try {
        return Number.isFinite(new CronExpression(text).next(Date.UTC(2027, 0)));
      } catch (error) {
        return error instanceof PillionError;
      }
    }
    const texts = fc.oneof(
      fc.string(),
      words.map((list) => list.join(' ')),
      fc.array(fc.constantFrom(...PHRASE_WORDS), { maxLength: 5 }).map((list) => ['every', ...list].join(' ')),
    );
    await fc.assert(
      fc.property(texts, (text) => expect(outcome(text)).toBe(true)),
      seeded(5000),
    );
  });
});
