/** Sidekiq's Redis keys. */
export const keys = {
  queues: 'queues',
  pausedQueues: 'paused',
  schedule: 'schedule',
  retry: 'retry',
  dead: 'dead',
  processes: 'processes',
  queue: (name: string) => `queue:${name}`,
  work: (identity: string) => `${identity}:work`,
  signals: (identity: string) => `${identity}-signals`,
  iteration: (jid: string) => `it-${jid}`,
  total: (stat: 'processed' | 'failed') => `stat:${stat}`,
  daily: (stat: 'processed' | 'failed', day: Date) => `stat:${stat}:${day.toISOString().slice(0, 10)}`,
} as const;
