import { Pillion } from 'pillion';
import { optionsFromEnvironment } from '../../src/settings/environment';
import { Settings } from '../../src/settings/settings';

afterEach(() => delete process.env.REDIS_URL);

it('lets the stronger layer win, option by option', () => {
  process.env.REDIS_URL = 'redis://from-environment';
  const settings = new Settings(['file', 'code', 'environment', 'flags']);
  settings.set('flags', { concurrency: 3, tag: undefined });
  settings.set('code', { concurrency: 2, tag: 'code', redis: { url: 'redis://from-code', password: 'kept' } });
  settings.set('file', { concurrency: 1, tag: 'file', timeout: 7 });
  expect(settings.current).toMatchObject({ concurrency: 3, tag: 'code', timeout: 7, maxRetries: 25 });
  expect(settings.current.redis).toEqual({ url: 'redis://from-environment', password: 'kept' });
});

it("does not point a second instance at the first one's Redis", () => {
  process.env.REDIS_URL = 'redis://first';
  expect(new Pillion({ redis: 'redis://second' }).redisAddress.host).toBe('second');
  expect(new Pillion().redisAddress.host).toBe('first');
});

it('follows REDIS_PROVIDER', () => {
  expect(optionsFromEnvironment({ REDIS_PROVIDER: 'OTHER', OTHER: 'redis://b', REDIS_URL: 'redis://a' }).redis).toBe(
    'redis://b',
  );
  expect(() => optionsFromEnvironment({ REDIS_PROVIDER: 'OTHER' })).toThrow('names OTHER, which is not set');
  expect(() => optionsFromEnvironment({ REDIS_PROVIDER: 'redis://:pw@a' })).toThrow('not the URL itself');
});

it.each([
  [{ concurency: 2 }, "unknown option 'concurency'. Use 'concurrency'"],
  [{ reids: 'redis://a' }, "Use 'redis'"],
  [{ concurrency: 0 }, 'concurrency must be a whole number from 1 to 100000, not 0'],
  [{ capsules: { a: {} } }, 'capsules.a.queues is missing'],
  [{ redis: { namespace: 'a' } }, "unknown option 'redis.namespace'"],
  [{ redis: { password: 123_456 } }, /redis.password must be a non-empty string.$/],
])('refuses %j', (options, message) => {
  expect(() => new Pillion(options)).toThrow(message);
});
