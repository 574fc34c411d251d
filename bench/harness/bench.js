const os = require('node:os');
const { Redis } = require('ioredis');
const { temporaryFolder } = require('../../bin/setup/janitor');
const { startRedisServer } = require('../../bin/setup/redis');
const { describeFigures } = require('./figures');
const { HARNESS_CLIENT, watchScripts } = require('./slow-scripts');
const { Trial } = require('./trial');

const DEFAULT_RUNS = 3;
/** A run this long has averaged out its own noise, so it is repeated only when `--runs` asks. */
const LONG_RUN_MS = 10_000;
/** Only long runs of these bear on a target, so they too are repeated only when `--runs` asks. */
const RUN_ONCE = ['bullmq', 'bee-queue'];

function shrink({ jobs, seconds, ...settings }) {
  return { ...settings, jobs: jobs && Math.min(jobs, Math.max(3000, Math.ceil(jobs / 50))), seconds: seconds && 0.5 };
}

/** One sitting: a throwaway Redis, the installed contenders, and what has been measured so far. */
class Bench {
  #contenders = new Map();
  #measurements = new Map();

  static async open(options) {
    return new Bench(options, await startRedisServer());
  }

  constructor(options, server) {
    this.options = options;
    this.server = server;
    this.redis = new Redis(server.url, { connectionName: HARNESS_CLIENT });
    this.folder = temporaryFolder('bench');
  }

  /** Gives each entry's runs, or its error. Entries take turns, so that drift in the machine's speed touches all of them. */
  async measure(row) {
    const entries = Object.entries(row.entries).map(([label, settings]) => [label, this.#measurement(label, settings)]);
    const rounds = this.options.runs ?? (this.options.quick ? 1 : (row.runs ?? DEFAULT_RUNS));
    for (let round = 0; round < rounds; round++) {
      for (const [label, measurement] of entries) {
        const enough = measurement.runs.length > round || (measurement.settled && !this.options.runs);
        if (enough || measurement.error) continue;
        try {
          console.error(`  ${label}: ${describeFigures(await this.#run(measurement))}`);
        } catch (error) {
          measurement.error = error.message;
          console.error(`  ${label} FAILED: ${error.stack}`);
        }
      }
    }
    return Object.fromEntries(entries.map(([label, { settings, runs, error }]) => [label, { settings, runs, error }]));
  }

  async conditions() {
    const [, redis] = /redis_version:(\S+)/.exec(await this.redis.info('server'));
    return {
      date: new Date().toISOString(),
      quick: Boolean(this.options.quick),
      machine: `${os.availableParallelism()} cores of ${os.cpus()[0].model}, ${os.type()}`,
      versions: [
        ...[...this.#contenders.values()].map(({ version }) => version),
        `Node ${process.versions.node}`,
        `Redis ${redis}`,
      ],
    };
  }

  async close() {
    this.redis.disconnect();
    await this.server.remove();
    this.folder.remove();
  }

  /** Rows that ask for the same settings share one measurement. */
  #measurement(label, given) {
    const settings = { contender: label, ...(this.options.quick ? shrink(given) : given) };
    const key = JSON.stringify(Object.entries(settings).toSorted(([a], [b]) => a.localeCompare(b)));
    if (!this.#measurements.has(key)) this.#measurements.set(key, { settings, runs: [], settled: false });
    return this.#measurements.get(key);
  }

  async #contender(name) {
    if (!this.#contenders.has(name))
      this.#contenders.set(name, await require(`../contenders/${name}`)(this.folder.path));
    return this.#contenders.get(name);
  }

  async #run(measurement) {
    const { settings } = measurement;
    const contender = await this.#contender(settings.contender);
    await this.redis.flushall();
    const longestScript = settings.contender === 'pillion' ? await watchScripts(this.redis) : undefined;
    const trial = new Trial({
      contender,
      settings,
      redis: this.redis,
      redisUrl: this.server.url,
      folder: this.folder.path,
    });
    const began = performance.now();
    try {
      const figures = await require(`../scenarios/${settings.scenario}`)(trial, settings);
      if (longestScript) figures.script = await longestScript();
      measurement.runs.push(figures);
      measurement.settled = performance.now() - began > LONG_RUN_MS || RUN_ONCE.includes(settings.contender);
      return figures;
    } finally {
      await trial.end();
    }
  }
}

module.exports = { Bench };
