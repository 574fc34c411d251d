import { ApplicationWorker, remoteWorker, worker } from 'pillion';
import { createInstance, defineWorker, eventually, useRedis } from '../support';

const redis = useRedis();
const metadata = { name: 'A', featureCategory: 'a', urgency: 'low', idempotent: true };

class Plain extends ApplicationWorker {
  perform() {}
}

it.each([
  [{ ...metadata, urgency: undefined }, /@worker on Plain: urgency is missing. Set it to one of 'high'/],
  [{ ...metadata, idempotent: undefined }, /idempotent is missing. Set it to true or false/],
  [{ ...metadata, urgency: 'urgent' }, /urgency must be one of .*, not 'urgent'/],
  [{ ...metadata, retry: -1 }, /retry must be true or false, or a whole number of 0 or more, not -1/],
  [{ ...metadata, retry_for: 5 }, /unknown option 'retry_for'. Use 'retryFor'/],
  [{ ...metadata, colour: 1 }, /unknown option 'colour'. The options are name, /],
  [undefined, /the options must be an object/],
])('refuses bad metadata at load: %#', (options, message) => {
  expect(() => worker(options)(Plain)).toThrow(message);
});

it('refuses other slips with a remedy', () => {
  expect(() => worker(Plain)).toThrow('Write @worker({ name, ... })');
  expect(() => worker(metadata)(class Idle extends ApplicationWorker {})).toThrow('no perform method');
  expect(() => Plain.performAsync()).toThrow('Plain is not a worker');
  expect(() => Plain.performAsync.call(undefined)).toThrow('called without its class');
  expect(() => remoteWorker('R', { queu: 'a' })).toThrow("Use 'queue'");
  expect(() => remoteWorker('R').set({ retries: 1 })).toThrow("R.set(): unknown option 'retries'");
  expect(() => new Plain().jid).toThrow('only while a job is running');
});

it('does not start a server with two workers of one name', async () => {
  const pillion = createInstance({ redis: redis.url, workers: [defineWorker(() => {}), defineWorker(() => {})] });
  await expect(pillion.start()).rejects.toThrow("Two workers are named 'SpecWorker'");
});

it('gives each job its own jid, logger and signal on an instance that a container shares', async () => {
  @worker({ ...metadata, name: 'Injected' })
  class Injected extends ApplicationWorker {
    constructor(private seen) {
      super();
    }
    async perform(n) {
      await new Promise((resolve) => setImmediate(resolve));
      this.logger.info(`job ${n}`);
      this.seen[n] = { jid: this.jid, signal: this.signal };
    }
  }
  const seen = [];
  const shared = new Injected(seen);
  const pillion = createInstance({ redis: redis.url, workers: [Injected], instantiate: async () => shared });
  const jids = await Injected.via(pillion).performBulk([[0], [1], [2]]);
  await pillion.start();

  await eventually(() => expect(seen.map(({ jid }) => jid)).toEqual(jids));
  expect(new Set(seen.map(({ signal }) => signal)).size).toBe(3);
  expect(pillion.logs).toContainEqual(expect.objectContaining({ message: 'job 1', jid: jids[1], class: 'Injected' }));
});
