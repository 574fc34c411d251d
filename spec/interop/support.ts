import type { Redis } from 'ioredis';
import { type Options, Pillion } from 'pillion';
import { eventually, onCleanup, startPillion, tempProject } from '../support';

/** Arguments that careless handling of JSON changes, as Ruby writes them and as JSON. */
export const AWKWARD_RUBY = `[2**63 - 1, -(2**53 + 1), 1.0, [], {}, "Zoë 日本語 😀", {"é" => [nil, {}]}]`;
export const AWKWARD_JSON = '[9223372036854775807,-9007199254740993,1.0,[],{},"Zoë 日本語 😀",{"é":[null,{}]}]';
/** The same for a handler. JavaScript has one type for 1 and 1.0. */
export const AWKWARD_ARGS = [2n ** 63n - 1n, -(2n ** 53n + 1n), 1, [], {}, 'Zoë 日本語 😀', { é: [null, {}] }];

/** An instance that is closed after the test. */
export function openPillion(redis: { url: string }, options: Options = {}) {
  const pillion = new Pillion({ redis: redis.url, logLevel: 'silent', ...options });
  onCleanup(() => pillion.close());
  return pillion;
}

const WORKERS = `
  const { once } = require('node:events');
  const { ApplicationWorker, worker } = require('pillion');

  const declare = (name, perform) =>
    worker({ name, featureCategory: 'interop', urgency: 'low', idempotent: true })(
      class extends ApplicationWorker {
        perform(...args) { return perform.apply(this, args); }
      },
    );

  declare('QuickWorker', () => {});
  declare('BrokenWorker', (message) => { throw new RangeError(message.slice(0, -1)); });
  declare('EndlessWorker', function () { return once(this.signal, 'abort'); });
`;

/** The CLI with three workers. BrokenWorker throws its argument less the last code unit, which halves an emoji. */
export function startCli(redis: { url: string }, ...flags: string[]) {
  const cwd = tempProject({ 'workers.js': WORKERS });
  return startPillion({ cwd, args: ['-r', './workers.js', '-t', '1', ...flags], env: { REDIS_URL: redis.url } });
}

/** Waits until a sorted set has `count` entries, and gives them. */
export function entriesOf(redis: { client: Redis }, set: string, count = 1) {
  return eventually(async () => {
    const entries = await redis.client.zrange(set, '0', '-1');
    expect(entries).toHaveLength(count);
    return entries;
  });
}

/** Makes a sorted set's jobs due without touching their payloads. */
export async function makeDue(redis: { client: Redis }, set: string) {
  for (const entry of await redis.client.zrange(set, '0', '-1')) await redis.client.zadd(set, 'XX', 1, entry);
}
