import * as fc from 'fast-check';
import { parse } from 'lossless-json';
import { Fields } from '../../src/client/fields';
import { fieldJson } from '../../src/protocol/edit-payload';
import { fitForRuby, unfitFields } from '../../src/protocol/fit-for-ruby';
import { parseJson } from '../../src/protocol/json';
import { decodePayload, InvalidPayloadError, wrapInvalidEntry } from '../../src/protocol/payload';
import { StrictValue } from '../../src/protocol/strict-json';
import payloadsLua from '../../src/redis/payloads.lua';
import { Script } from '../../src/redis/script';
import { fuzzed, useRedis } from '../support';
import { damagedEntry, jobWith, wrongFields } from '../support/bad-entries';

const redis = useRedis();
const anyEntry = fc.oneof(
  damagedEntry,
  fc.uint8Array().map((bytes) => Buffer.from(bytes)),
);

/** The result, or undefined if the entry was refused in the proper way. */
function unlessInvalid(read) {
  try {
    return read();
  } catch (error) {
    if (error instanceof InvalidPayloadError) return undefined;
    throw error;
  }
}

it('reads any bytes as a job, or wraps them so that they can be had back', async () => {
  const property = fc.property(anyEntry, (entry) => {
    if (unlessInvalid(() => decodePayload(entry))) return;
    const [text, encoding] = decodePayload(wrapInvalidEntry(entry, 'q', new InvalidPayloadError('no'))).args;
    expect(Buffer.from(text, encoding).equals(entry)).toBe(true);
  });
  await fc.assert(property, fuzzed(1, 2000));
});

it('writes added fields as JSON.stringify does', async () => {
  const text = fc.string({ unit: fc.constantFrom('a', '_', '7', '"', '\\', '\n', 'é'), maxLength: 3 });
  const added = fc.dictionary(text, fc.oneof(text, fc.constant(1)), { maxKeys: 2 });
  const property = fc.property(added, (fields) => {
    const { opening } = new Fields({ class: 'Worker' }).with(fields);
    expect(JSON.parse(`${opening}[]}`)).toEqual({ class: 'Worker', ...fields, args: [] });
  });
  await fc.assert(property, fuzzed(1, 2000));
});

it('never puts the size of a value below that of its JSON', async () => {
  const text = fc.string({ unit: fc.constantFrom('a', '"', '\u0001', 'é', '€', '😀') });
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      fc.constantFrom(null, false, -1.2345678901234567e-6, -1.7976931348623157e308, 10n ** 40n),
      text,
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(text, tie('value'), { maxKeys: 3 }),
    ),
  }));
  const property = fc.property(value, (drawn) => {
    const strict = new StrictValue(drawn, 'Worker', 'args', 2);
    expect(strict.maxBytes).toBeGreaterThanOrEqual(Buffer.byteLength(strict.encode()));
  });
  await fc.assert(property, fuzzed(1, 2000));
});

it('reads large integers as another parser does, and no digits inside strings', async () => {
  const pieces = '[ ] { } , : " \\ - . e 0 "a" 9007199254740991 9007199254740993 18446744073709551616'.split(' ');
  const exact = (digits) => (/^-?\d+$/.test(digits) && !Number.isSafeInteger(+digits) ? BigInt(digits) : +digits);
  const outcome = (read) => {
    try {
      return read();
    } catch {
      return 'refused';
    }
  };
  const property = fc.property(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 6 }), (inner) => {
    for (const text of [inner, `[${inner}]`, `{${inner}:1}`, `["${inner}",-18446744073709551616]`]) {
      const isJson = outcome(() => JSON.parse(text)) !== 'refused';
      expect(outcome(() => parseJson(text))).toEqual(isJson ? parse(text, null, exact) : 'refused');
    }
  });
  await fc.assert(property, fuzzed(2, 2000));
});

it('leaves no unfit field in a job for a set, and never touches its arguments', async () => {
  const property = fc.property(wrongFields, (fields) => {
    const fitted = unlessInvalid(() => fitForRuby(jobWith('W', 'id', ...fields, '"args":[1.0, {"tags":1}]')));
    if (!fitted) return;
    expect(unfitFields(JSON.parse(fitted))).toEqual([]);
    expect(fitted).toContain('"args":[1.0, {"tags":1}]');
  });
  await fc.assert(property, fuzzed(3, 1000));
});

it('changes nothing but enqueued_at in Lua, whatever the entry', async () => {
  const source = `local payloads = require('redis/payloads')
    local fields = payloads.read(ARGV[1])
    return fields and payloads.stamp(ARGV[1], fields) or ARGV[1]`;
  const stamp = new Script({ name: 'stamp', source, requires: [payloadsLua] });
  const decoy = fc.constantFrom('{"enqueued_at":1}', '"\\"enqueued_at\\":1"', '{"enqueued_at": 2.5,"b":"}"}', '1.0');
  const decoyed = fc
    .tuple(
      fc.shuffledSubarray(['"enqueued_at":1.5', '"enqueued_at" : 3', '"enqueued_at":1e9', '"x":{"enqueued_at":4}']),
      decoy,
    )
    .map(([fields, arg]) =>
      Buffer.from(`${jobWith('W', 'id', ...fields.slice(1), `"args":[${arg}]`, ...fields.slice(0, 1))} \n`),
    );
  const property = fc.property(fc.oneof(anyEntry, decoyed), async (entry) => {
    const stamped = await stamp.run(redis.client, [entry], { buffers: true });
    const [before, after] = [entry, stamped].map((bytes) => unlessInvalid(() => decodePayload(bytes)));
    expect(after && { ...after, enqueued_at: 0 }).toEqual(before && { ...before, enqueued_at: 0 });
    const argsOf = (bytes) => before && unlessInvalid(() => fieldJson(bytes.toString(), 'args'));
    expect(argsOf(stamped)).toBe(argsOf(entry));
  });
  await fc.assert(property, fuzzed(4, 500));
});
