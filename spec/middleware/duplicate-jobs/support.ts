import { createInstance, defineWorker, eventually } from '../../support';

/** Helpers for one spec file's Redis. */
export function duplicateJobs(redis) {
  const cookies = () => redis.client.keys('pillion:duplicate:*');
  return {
    cookies,
    setUp(deduplicate, perform: (...args: any[]) => unknown = () => {}, options = {}) {
      const Worker = defineWorker(perform, { deduplicate, ...options });
      const pillion = createInstance({ redis: redis.url, workers: [Worker] });
      const ended = (status, count = 1) =>
        eventually(() => expect(pillion.logs.filter((line) => line.job_status === status)).toHaveLength(count));
      return { pillion, Worker, jobs: Worker.via(pillion), ended };
    },
    queued: async () => (await redis.client.lrange('queue:pillion', 0, -1)).reverse().map((json) => JSON.parse(json)),
    noCookies: () => eventually(async () => expect(await cookies()).toEqual([])),
    /** The seconds that the only cookie has left. */
    lifetime: async () => (await redis.client.pttl((await cookies())[0])) / 1000,
  };
}
