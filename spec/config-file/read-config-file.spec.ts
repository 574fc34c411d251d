import path from 'node:path';
import * as fc from 'fast-check';
import { stringify } from 'yaml';
import { parseConfig, readConfigFile } from '../../src/config-file/read-config-file';
import { PillionError } from '../../src/errors';
import { fuzzed, tempFolder } from '../support';

const plain = (source, env = {}) => parseConfig('a.yml', source, env).toPlain();
const get = (source, key, env = {}) => parseConfig('a.yml', source, env).entries().get(key)!;
const readFile = (content) => readConfigFile(path.join(tempFolder({ 'a.yml': content }), 'a.yml'));
const seeded = fuzzed(20, 300);

describe('keys and values', () => {
  test('symbols are read as their names, and class names are left alone', () => {
    expect(plain(':a: :b\nc:\n  - [:d, 2]\n  - {:e: ":f"}\ng: ::H::I')).toEqual({
      a: 'b',
      c: [['d', 2], { e: ':f' }],
      g: '::H::I',
    });
  });

  test('scalars have the types that Ruby gives them', () => {
    expect(plain('[yes, Off, ~, 10_000, 1.5, 9007199254740993]')).toEqual([
      true,
      false,
      null,
      1e4,
      1.5,
      9007199254740993n,
    ]);
    expect(plain('["7", !!str 8, y, :true]')).toEqual(['7', '8', 'y', 'true']);
  });

  test('text stays as it was written', () => {
    expect(get('tag: 1.10', 'tag').text()).toBe('1.10');
  });

  test('a value of the wrong type is named with its line and keys', () => {
    const value = get('\nproduction:\n  concurrency: many', 'production').entries().get('concurrency')!;
    expect(() => value.number()).toThrow('a.yml:3: production.concurrency: expected a number, found "many"');
    expect(() => value.boolean()).toThrow('expected true or false');
    expect(() => value.entries()).toThrow('expected "key: value" lines');
  });

  test('a key given twice is refused when it is read', () => {
    const source = 'a: 1\nb: 2\n:a: 3';
    expect(get(source, 'b').number()).toBe(2);
    expect(() => get(source, 'a').number()).toThrow('a.yml:3: a: also set on line 1');
  });

  test('__proto__ is a key like any other', () => {
    expect(Object.keys(plain('__proto__: {polluted: 1}')!)).toEqual(['__proto__']);
  });

  test('a merge wins over the keys above it and loses to those below, and the first of a list wins', () => {
    const source = 'x: &x {:a: 1, b: 1, c: 1}\ny: &y {b: 2, d: &d 2}\nz:\n  a: 3\n  <<: [*x, *y]\n  c: 3\n  e: *d';
    expect(get(source, 'z').toPlain()).toEqual({ a: 1, b: 1, c: 3, d: 2, e: 2 });
  });

  test.each([
    ['a: 1\n\tb: 2', /^a\.yml:\d: invalid YAML/],
    ['a: 1\nb: [2', 'a.yml:2: invalid YAML'],
    ['a: 1\n---\nb: 2', 'a.yml:2: a second YAML document'],
    ['cron: */5 * * * *', /^a\.yml:1: .*[Qq]uote/],
    ['cron: @daily', /^a\.yml:1: .*Quote/],
    ['a: &a\n  b: *a', 'a.yml:2: *a refers to no complete &a'],
    ['a:\n  <<: 5', 'a.yml:2: "<<" merges maps only'],
  ])('%j is refused', (source, message) => {
    expect(() => plain(source)).toThrow(message);
  });
});

describe('variables', () => {
  test.each([
    ['${N:-5}', {}, 5],
    ['${N:-5}', { N: '' }, 5],
    ['${N:-5}', { N: '7' }, 7],
    ['"${N}"', { N: '7' }, '7'],
    ['${N:-}', {}, null],
    ['[a, ${N:-2}]', {}, ['a', 2]],
    ['${A}-${B:-x: #y}', { A: 'a' }, 'a-x: #y'],
    ['$${N} $N', { N: '7' }, '${N} $N'],
  ])('%s with %j is %j', (text, env, expected) => {
    expect(plain(`key: ${text}`, env)).toEqual({ key: expected });
  });

  test.each([
    ['${N}', 'a.yml:1: key: the environment variable N is not set'],
    ['${constructor}', 'constructor is not set'],
    ['${N:5}', 'Write ${VAR}, ${VAR:-default}'],
    ['${N:-5', 'Write ${VAR}, ${VAR:-default}'],
  ])('%s is refused', (text, message) => {
    expect(() => plain(`key: ${text}`)).toThrow(message);
  });

  test("any variable's value arrives as the text that it is", async () => {
    const hostile = fc.constantFrom('\n', ': ', '#', '${X}', '<%0%>', '$&', '"', '*a', ':', 'x');
    await fc.assert(
      fc.property(fc.string({ unit: hostile }), (V) => {
        expect(get('key: ${V}\nother: 1', 'key', { V }).text()).toBe(V);
      }),
      seeded,
    );
  });
});

describe('ERB', () => {
  const source = [
    '<% require "etc"',
    '   size = Etc.nprocessors %>',
    '<%# a comment %>',
    'pidfile: <%= ENV["PID"] || "tmp: #{1}" %>',
    'limits: <%= {',
    '  a: 1 }.to_json %>',
    '# concurrency: <%= 1 %>',
    'concurrency: <%= ENV.fetch("RAILS_MAX_THREADS") { 5 } %>',
    '<% if Rails.env.production? -%>',
    'tag: live',
    '<% else -%>',
    'tag: other',
    '<% end -%>',
    'timeout: 8',
    'queues:',
    '  - first',
    '<% %w[a b].each do |name| %>',
    '  - <%= name %>',
    '<% end %>',
    'labels: <% if x %>a<% end %>',
    'verbose: true',
  ].join('\n');

  test('does not disturb the values beside it', () => {
    expect(get(source, 'timeout').number()).toBe(8);
    expect(get(source, 'verbose').boolean()).toBe(true);
  });

  test('in a value that is read, is named with its line and its replacement', () => {
    expect(() => get(source, 'concurrency').number()).toThrow(
      /^a\.yml:8: concurrency: found ERB.*\$\{VAR:-default\}.*\$\{RAILS_MAX_THREADS:-5\}$/,
    );
  });

  test.each([
    ['tag', 12, 9],
    ['queues', 18, 17],
    ['labels', 20, 20],
  ])('around %s, which is read, is named', (key, line, opening) => {
    expect(() => get(source, key).toPlain()).toThrow(
      `a.yml:${line}: ${key}: depends on the ERB block that starts on line ${opening}`,
    );
  });

  test('around a merge is named', () => {
    expect(() => plain('x: &x {a: 1}\ny:\n<% if z %>\n  <<: *x\n<% end %>')).toThrow('y.a: depends on the ERB block');
  });

  test.each(['a: 1\n<%= File.read("more.yml") %>\nb: 2', 'a: 1\n<%= Rails.env %>:\n  b: 2'])(
    'that writes keys is named: %j',
    (text) => expect(() => plain(text)).toThrow(/^a\.yml:2: found ERB/),
  );

  test('is never quoted, since it may hold a password', () => {
    expect(() => plain('redis: <%= ENV.fetch("URL", "redis://:123secret@host") %>')).toThrow(/\$\{URL:-default\}$/);
  });
});

describe('pasted text', () => {
  const pasted = (source) => source.replaceAll('_', '\u00a0');

  test.each(['a:\n____b: 1', 'a: 1\nb:_2\nc: 3', 'a:\n__- b\n__- c', 'a:\n  -_b\n  -_c', 'a:\n  [b,_c]', '\na: b_'])(
    'a no-break space for each _ of %j is named',
    (source) => {
      expect(() => plain(pasted(source))).toThrow(/^a\.yml:2: .*found a no-break space/);
    },
  );

  test('a no-break space that turns a map into text is named', () => {
    expect(() => get(pasted('a:\n  b:_1'), 'a').entries()).toThrow('a.yml:2: a: found a no-break space');
  });

  test.each(['a: “b”', 'a: [‘b’]', '“a”: b'])('the curly quotes of %j are named', (source) => {
    expect(() => plain(source)).toThrow(/^a\.yml:1: .*found curly quotes/);
  });

  test('both stay inside text, and are not blamed for another fault', () => {
    expect(plain(pasted('- 10_km\n- "_“a”"\n- “a” or “b”'))).toEqual(['10_km', '_“a”', '“a” or “b”'].map(pasted));
    expect(() => plain(pasted('a: "10_km" b'))).toThrow('invalid YAML');
  });
});

describe('files', () => {
  test.each(['\uFEFFa: 1\r\n\r\nb: |\r\n  x\r\n', '---\ra: 1\rb: |\r  x\r'])(
    '%j reads as a clean file',
    async (text) => {
      expect((await readFile(text)).toPlain()).toEqual({ a: 1, b: 'x\n' });
    },
  );

  test.each(['', '---\n', '# nothing\n'])('%j has no keys', async (text) => {
    expect((await readFile(text)).entries().size).toBe(0);
  });

  test('a missing file, another encoding and a huge file are each named', async () => {
    await expect(readConfigFile('missing.yml')).rejects.toThrow('Cannot read missing.yml: no such file');
    await expect(readFile(Buffer.from('\uFEFFa: 1', 'utf16le'))).rejects.toThrow('Save it as UTF-8');
    await expect(readFile('#'.repeat(2 ** 20 + 1))).rejects.toThrow('larger than 1 MiB');
  });

  test('deep nesting and exploding aliases are refused', () => {
    expect(() => plain('['.repeat(200) + ']'.repeat(200))).toThrow('nested more than 100 levels');
    expect(() => plain('['.repeat(20_000))).toThrow(PillionError);
    const levels = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}, *k${n}]`);
    expect(() => plain(['k0: &k0 x', ...levels].join('\n'))).toThrow('aliases expand to more than');
  });
});

describe('properties', () => {
  test('data survives being written as YAML, with either line ending', async () => {
    const text = fc.string().filter((it) => !/<%|\$\{|^<<$/.test(it));
    const { data } = fc.letrec((tie) => ({
      data: fc.oneof(
        { maxDepth: 3 },
        fc.oneof(text, fc.integer(), fc.boolean(), fc.constant(null)),
        fc.array(tie('data'), { maxLength: 4 }),
        fc.dictionary(text, tie('data'), { maxKeys: 4, noNullPrototype: true }),
      ),
    }));
    await fc.assert(
      fc.property(data, fc.constantFrom('\n', '\r\n'), (value, ending) => {
        expect(plain(stringify(value, { defaultStringType: 'QUOTE_DOUBLE' }).replaceAll('\n', ending))).toEqual(value);
      }),
      seeded,
    );
  });

  test('any text is read, or refused with its line', async () => {
    const outcome = (source) => {
      try {
        plain(source);
        return 'read';
      } catch (error) {
        return String(error);
      }
    };
    const pieces = 'a|: |:|\n|  |- |[|]|{|}|,|&a |*a|<<|<%|<%=|%>| if | end |${|:-|"|#|? |!x |1'.split('|');
    await fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 14, size: 'max' }), (source) => {
        expect(outcome(source)).toMatch(/^read$|^PillionError: a\.yml:\d+: /);
      }),
      fuzzed(20, 3000),
    );
  });
});
