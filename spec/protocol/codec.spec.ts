import * as fc from 'fast-check';
import { editPayload } from '../../src/protocol/edit-payload';
import { parseJson } from '../../src/protocol/json';
import { decodeBacktrace, decodePayload, encodeBacktrace, InvalidPayloadError } from '../../src/protocol/payload';
import { encodeArguments } from '../../src/protocol/strict-json';
import { readTimestamp, writeTimestamp } from '../../src/protocol/timestamps';
import { fuzzed } from '../support';

const seeded = fuzzed(20_270_102, 500);
const text = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.constantFrom('"', '\\', '\\"', '",{', '__proto__', 'retry_count'),
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(text, fc.integer(), fc.boolean(), fc.constant(null), fc.double({ min: 1e-9, max: 1e15, noNaN: true })),
    fc.bigInt({ min: 2n ** 53n, max: 2n ** 80n }).chain((big) => fc.constantFrom(big, -big)),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(text, tie('value'), { maxKeys: 4, noNullPrototype: true }),
  ),
}));
const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));

describe('arguments', () => {
  it('come back as they were given', async () => {
    await fc.assert(
      fc.property(fc.array(value), (args) => {
        expect(parseJson(encodeArguments(args, 'W'))).toEqual(args);
      }),
      seeded,
    );
  });

  class Account {
    id = 1;
  }
  const cycle = { list: [] };
  cycle.list.push(cycle);

  it.each([
    [[new Date()], /args\[0\] is an instance of Date.*toISOString/],
    [[1, { a: [new Map()] }], /args\[1\]\.a\[0\] is an instance of Map.*fromEntries/],
    [[{ 'a b': NaN }], /args\[0\]\["a b"\] is NaN/],
    [[Infinity], /args\[0\] is Infinity/],
    [[new Account()], /instance of Account.*Pass its id/],
    [[cycle], /args\[0\]\.list\[0\] refers back/],
    [[undefined, 1], /args\[0\] is undefined.*Pass null/],
    [[{ toJSON: () => 1 }], /args\[0\]\.toJSON is a function/],
    [[Symbol('a')], /is a symbol/],
    [[2 ** 60], /beyond 2\^53.*bigint/],
    [['😀'.slice(0, 1)], /half of a surrogate pair/],
    [[{ ['\ud83d']: 1 }], /half of a surrogate pair/],
    [[nested(99)], /nested more than 100 levels/],
  ])('are refused with a path and a remedy: %#', (args, message) => {
    expect(() => encodeArguments(args, 'W')).toThrow(message);
  });

  it('may nest as deep as Ruby reads, repeat a value and leave out optional ones', () => {
    const shared = { a: 1, b: undefined };
    expect(encodeArguments([shared, shared, undefined], 'W')).toBe('[{"a":1},{"a":1}]');
    expect(encodeArguments([nested(98)], 'W')).toHaveLength(198);
  });

  it('keep a bigint an integer where the application has given BigInt a toJSON', () => {
    Object.assign(BigInt.prototype, { toJSON: () => 'text' });
    try {
      expect(encodeArguments([2n ** 63n], 'W')).toBe('[9223372036854775808]');
    } finally {
      delete BigInt.prototype['toJSON'];
    }
  });
});

describe('decoding', () => {
  it('gives bigint only for integers that a number would change', () => {
    const { args } = decodePayload(
      '{"class":"W","args":[9007199254740991,-9007199254740993,1.0,1e30,"9007199254740993"]}',
    );
    expect(args).toEqual([9007199254740991, -9007199254740993n, 1, 1e30, '9007199254740993']);
  });

  it.each(['', 'null', '[]', '{}', '{"class":1,"args":[]}', '{"class":"W"}', '{"class":"W","args":{}}', '{"class"'])(
    'refuses %j',
    (entry) => expect(() => decodePayload(entry)).toThrow(InvalidPayloadError),
  );

  it('tells broken UTF-8 from a replacement character', () => {
    expect(decodePayload(Buffer.from('{"class":"W","args":["\uFFFD"]}')).args).toEqual(['\uFFFD']);
    expect(() => decodePayload(Buffer.from('{"class":"W","args":["\xff"]}', 'latin1'))).toThrow('UTF-8');
  });
});

describe('editing', () => {
  it('changes the named top-level fields and nothing else', async () => {
    await fc.assert(
      fc.property(fc.array(value), value, fc.constantFrom('', ' ', '\n  '), (args, extra, space) => {
        const argsJson = encodeArguments(args, 'W');
        const extraJson = encodeArguments([extra], 'W');
        const json = `{${space}"retry_count"${space}:1,"args":${argsJson}${space},"gone":{"a":[]},"extra":${extraJson}${space}}`;
        const edited = editPayload(json, { retry_count: 2, gone: undefined, added: 'x' });
        expect(edited).toContain(`"args":${argsJson}`);
        expect(parseJson(edited)).toEqual({ retry_count: 2, args, extra: [extra], added: 'x' });
      }),
      seeded,
    );
  });

  it('keeps the spelling of numbers and escapes', () => {
    const args = '"args":[1.0,1E3,[],{},"\\u00e9\\ud83d\\ude00",{"2":0,"1":0},18446744073709551615]';
    expect(editPayload(`{${args}}`, { a: 1 })).toBe(`{${args},"a":1}`);
  });

  it('refuses to write what Ruby cannot read', () => {
    expect(() => editPayload('{"args":["\\ud83d"]}', {})).toThrow('surrogate');
    expect(() => editPayload(`{"args":${JSON.stringify(nested(100))}}`, {})).toThrow('100 levels');
    expect(editPayload('{"args":["\\\\ud83d"]}', {})).toBe('{"args":["\\\\ud83d"]}');
  });
});

describe('times', () => {
  it('are written as seconds with a fraction, and read in either unit', async () => {
    await fc.assert(
      fc.property(fc.integer({ min: 1e9, max: 4e9 }), fc.constantFrom(0, 1, 500, 999), (seconds, ms) => {
        const time = seconds * 1000 + ms;
        expect(JSON.stringify(writeTimestamp(time))).toMatch(new RegExp(`^${seconds}\\.\\d+$`));
        expect(readTimestamp(writeTimestamp(time))).toBeCloseTo(time, 0);
        expect(readTimestamp(time)).toBe(time);
      }),
      seeded,
    );
  });
});

it('stores a backtrace so that it can be read again', () => {
  expect(decodeBacktrace(encodeBacktrace(['at a', 'at é']))).toEqual(['at a', 'at é']);
});
