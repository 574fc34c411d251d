// What the workers declare, and the checker holds them to.
module.exports = {
  ORGANIZATIONS: [1, 2, 3, 4, 5, 6, 7, 8],
  /**
   * For each of the first organizations, how long a maintenance may stay confirmed. An all-clear is rare while
   * processes keep dying, so one keeps its own through a whole round of faults. The rest have none.
   */
  MAINTENANCE_MS: [4000, 4000, 40_000],
  /** For each key. */
  CONCURRENCY_LIMIT: 2,
  RATE_LIMIT: { limit: 10, interval: 1 },
  ITEMS: 8,
  /** The entries of config/schedule.yml. Only the slower leaves a busy machine time to fire every tick. */
  CRON_SECONDS: { eager: 1, steady: 5 },
};
