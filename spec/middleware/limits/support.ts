import { listHolds } from '../../../src/middleware/holds/held-jobs';
import { createInstance, defineWorker, eventually } from '../../support';

const FEATURE_KEY = /^pillion:(held|holds|limits|released|slots|starts|stuck|throttle):/;

export const range = (count: number, from = 0) => Array.from({ length: count }, (_, n) => from + n);

/** A worker whose jobs, named by their first argument, run until they are told to finish. */
export function createProbe(options) {
  const started = [];
  const running = new Map();
  let isOpen = false;
  function perform(id) {
    started.push(id);
    if (isOpen) return undefined;
    return new Promise((resolve, reject) => {
      running.set(id, { resolve, reject });
      this.signal.addEventListener('abort', resolve);
    }).finally(() => running.delete(id));
  }
  /** Ends the running jobs, and lets later ones end at once. */
  const open = () => {
    isOpen = true;
    for (const { resolve } of running.values()) resolve();
  };
  return {
    started,
    running,
    open,
    Worker: defineWorker(perform, options),
    /** The same worker as another deploy declares it. */
    declaredWith: (other) => defineWorker(perform, other),
    finish: (id) => running.get(id).resolve(),
    expectStarted: (ids) => eventually(() => expect(started).toEqual(ids)),
  };
}

export function limitHelpers(redis) {
  const keys = async () => (await redis.client.keys('pillion:*')).filter((key) => FEATURE_KEY.test(key));
  return {
    /** Starts a server, and collects the errors that it reports. */
    async serve(workers, options = {}) {
      const pillion = createInstance({ redis: redis.url, workers, timeout: 0.05, ...options });
      const errors = [];
      pillion.onError((error) => errors.push(error));
      return Object.assign(pillion, { errors, server: await pillion.start() });
    },
    /** Pushes as a plain Ruby client does, past all client middleware. A job is its id, or `[id, fields]`. */
    push: (jobs) =>
      redis.client.lpush(
        'queue:pillion',
        jobs.map((job) => {
          const [id, fields] = Array.isArray(job) ? job : [job];
          return JSON.stringify({ class: 'SpecWorker', args: [id], jid: `jid-${id}`, queue: 'pillion', ...fields });
        }),
      ),
    expectHeld: (pillion, count) =>
      eventually(async () => expect((await listHolds(pillion)).reduce((sum, { size }) => sum + size, 0)).toBe(count)),
    expectNoKeys: () => eventually(async () => expect(await keys()).toEqual([])),
    async metric(pillion, name) {
      const { values } = await pillion.metrics.registry.getSingleMetric(name).get();
      return values.map(({ value }) => value);
    },
  };
}
