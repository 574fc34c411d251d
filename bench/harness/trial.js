const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { perSecond } = require('./figures');
const { Program } = require('./program');

/** What a scenario works with: one contender and an empty Redis, for one run. */
class Trial {
  #programs = [];

  constructor({ contender, settings, redis, redisUrl, folder }) {
    Object.assign(this, { contender, settings, redis, redisUrl, folder });
  }

  /** Starts the contender's worker process. `settings` add to the entry's. */
  startWorker(settings) {
    return this.#start('worker', settings);
  }

  startDashboard(settings) {
    return this.#start('dashboard', settings);
  }

  /** Runs the contender's producer in one of its modes, and gives what it reported. */
  async produce(mode, settings) {
    const producer = this.#start('producer', { mode, ...settings });
    const { value } = await producer.next('produced');
    await producer.kill();
    return value;
  }

  /** How many jobs Redis still holds as waiting or running. */
  unfinished() {
    return this.contender.unfinished(this.redis);
  }

  /** Polls until `condition` gives something true, and gives that. */
  async until(condition, { everyMs = 1 } = {}) {
    const deadline = performance.now() + Program.PATIENCE_MS;
    while (performance.now() < deadline) {
      const result = await condition();
      if (result) return result;
      for (const program of this.#programs) program.throwIfCrashed();
      await sleep(everyMs);
    }
    throw new Error(`Gave up waiting for ${condition}`);
  }

  /** Waits until this many worker processes have registered in Sidekiq's `processes`. */
  untilRegistered(count) {
    return this.until(async () => (await this.redis.scard('processes')) === count, { everyMs: 50 });
  }

  /** The jobs a second at which `remaining()` falls to `to`, timed from when it is first seen below `from`. */
  async rateOfFall(remaining, from, to = 0) {
    let left;
    await this.until(async () => (left = await remaining()) < from);
    const [first, began] = [left, performance.now()];
    await this.until(async () => (left = await remaining()) <= to, { everyMs: 5 });
    return perSecond(first - left, performance.now() - began);
  }

  /** Starts counting Redis's CPU time. The function that it gives reads the microseconds since. */
  async meterRedisCpu() {
    const read = async () => {
      const times = (await this.redis.info('cpu')).matchAll(/used_cpu_(?:sys|user):([\d.]+)/g);
      return [...times].reduce((sum, [, seconds]) => sum + seconds * 1e6, 0);
    };
    const before = await read();
    return async () => (await read()) - before;
  }

  async end() {
    await Promise.all(this.#programs.map((program) => program.kill()));
  }

  #start(role, extra) {
    const settings = { redisUrl: this.redisUrl, ...this.settings, ...extra };
    const { command, env, cwd } = this.contender[role](settings);
    const program = new Program(command, {
      cwd,
      env: { PATH: process.env.PATH, ...env, REDIS_URL: settings.redisUrl, BENCH_SETTINGS: JSON.stringify(settings) },
      logFile: path.join(this.folder, `${role}.log`),
    });
    this.#programs.push(program);
    return program;
  }
}

module.exports = { Trial };
