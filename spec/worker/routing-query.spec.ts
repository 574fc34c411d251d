import * as fc from 'fast-check';
import { defineRemoteWorker } from '../../src/worker/definition';
import { parseQuery } from '../../src/worker/routing/query';
import { fuzzed } from '../support';

const SEED = fuzzed(5, 500);

class Refusal extends Error {}

const parse = (text) =>
  parseQuery(text, (why) => {
    throw new Refusal(why);
  });

const WORDS = ['a', 'b', 'Ci::Build', 'déjà-vu', 'v1.2'];
const word = fc.constantFrom(...WORDS);
const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined });

const workers = fc
  .tuple(
    word,
    fc.record({
      queue: word,
      featureCategory: word,
      urgency: fc.constantFrom('high', 'medium', 'low', 'throttled'),
      idempotent: fc.boolean(),
      workerResources: optional(fc.constantFrom('cpu_bound', 'memory_bound')),
      externalDependencies: optional(fc.boolean()),
      queueNamespace: optional(word),
      tags: optional(fc.array(word, { maxLength: 3 })),
    }),
  )
  .map(([name, options]) => defineRemoteWorker(name, options as any));

/** For each attribute, the values to ask for, and whether a worker has one. */
const MODEL = {
  worker_name: [WORDS, (worker, value) => worker.name === value],
  name: [WORDS, ({ options }, value) => !options.queueNamespace && options.queue === value],
  queue_namespace: [WORDS, ({ options }, value) => options.queueNamespace === value],
  feature_category: [WORDS, ({ options }, value) => options.featureCategory === value],
  tags: [WORDS, ({ options }, value) => options.tags?.includes(value) ?? false],
  urgency: [['high', 'medium', 'low', 'throttled'], ({ options }, value) => options.urgency === value],
  worker_resources: [['cpu_bound', 'memory_bound'], ({ options }, value) => options.workerResources === value],
  resource_boundary: [
    ['cpu', 'memory', 'unknown'],
    ({ options }, value) => (options.workerResources ?? 'unknown_bound') === `${value}_bound`,
  ],
  idempotent: [['true', 'false'], ({ options }, value) => options.idempotent === (value === 'true')],
  has_external_dependencies: [
    ['true', 'false'],
    ({ options }, value) => (options.externalDependencies === true) === (value === 'true'),
  ],
};

const few = (arbitrary) => fc.array<any>(arbitrary, { minLength: 1, maxLength: 3 });
const terms = fc.constantFrom(...Object.keys(MODEL)).chain((attribute) =>
  fc.record({
    attribute: fc.constant(attribute),
    operator: fc.constantFrom('=', '!='),
    values: few(fc.constantFrom(...MODEL[attribute][0])),
  }),
);
const queries = few(few(terms));

function write(query, space = '') {
  const spaced = (symbol) => space + symbol + space;
  const term = ({ attribute, operator, values }) => attribute + spaced(operator) + values.join(spaced(','));
  return spaced(query.map((all) => all.map(term).join(spaced('&'))).join(spaced('|')));
}

test('a query means what its tree means, with any spacing', async () => {
  await fc.assert(
    fc.property(queries, workers, fc.constantFrom('', ' ', '\r\n\t'), (query, worker, space) => {
      const holds = ({ attribute, operator, values }) =>
        values.some((value) => MODEL[attribute][1](worker, value)) === (operator === '=');
      expect(parse(write(query, space))(worker)).toBe(query.some((all) => all.every(holds)));
    }),
    SEED,
  );
});

test('* matches every worker', async () => {
  await fc.assert(
    fc.property(workers, (worker) => {
      expect(parse(' * ')(worker)).toBe(true);
    }),
    SEED,
  );
});

test('a stray character is refused wherever it stands, and nothing before its word is blamed', async () => {
  await fc.assert(
    fc.property(queries, fc.nat(), fc.constantFrom('(', ')', '*', ';', '"', '😀'), (query, place, stray) => {
      const text = write(query);
      const at = place % (text.length + 1);
      const wordStart = text.slice(0, at).search(/(?:[^,&|=!]*|!)$/);
      const position = Number(/at character (\d+)/.exec(refusalOf(text.slice(0, at) + stray + text.slice(at)))?.[1]);
      expect([wordStart + 1, at + 1]).toContain(position);
    }),
    SEED,
  );
});

test('any text is either a query or refused with a position', async () => {
  const pieces = fc.constantFrom('tags', 'urgency', 'high', '=', '!=', '!', ',', '&', '|', '*', ' ', '\ud83d');
  await fc.assert(
    fc.property(fc.oneof(fc.string({ unit: pieces }), fc.string({ unit: 'binary' })), (text) => {
      expect(refusalOf(text)).toMatch(/^accepted$|at character \d+ of "[^]*▶/);
    }),
    SEED,
  );
});

test.each([
  ['', 'expected an attribute, at character 1 of "▶"'],
  ['urgncy=high', `'urgncy' is not an attribute here, at character 1 of "▶urgncy=high". Use 'urgency'`],
  ['urgency=urgent', 'at character 9 of "urgency=▶urgent". Use one of high, medium, low, throttled'],
  ['urgency', 'expected "=" or "!=", at character 8 of "urgency▶"'],
  ['urgency==high', 'expected a value, at character 9 of "urgency=▶=high"'],
  ['tags=a&&tags=b', 'expected an attribute, at character 8 of "tags=a&▶&tags=b"'],
  ['tags=a b', 'expected ",", "&", "|" or the end, at character 8 of "tags=a ▶b"'],
  ['*|tags=a', 'A query is * alone'],
  ['constructor=a', "'constructor' is not an attribute"],
  [`tags=${'a,'.repeat(50_000)}a`, 'longer than 100000 characters'],
])('refusal %#', (text, message) => {
  expect(refusalOf(text)).toContain(message);
});

function refusalOf(text) {
  try {
    parse(text);
    return 'accepted';
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}
