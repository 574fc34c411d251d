// What Pillion and Sidekiq have in common, as contenders.

/** Lua that leaves the length of all queues in `count`. */
const COUNT_QUEUED = `
  local count = 0
  for _, name in ipairs(redis.call('SMEMBERS', 'queues')) do count = count + redis.call('LLEN', 'queue:' .. name) end
`;

function workerFlags({ concurrency, queues = ['bench'] }) {
  return [...queues.flatMap((queue) => ['-q', queue]), '-c', String(concurrency)];
}

module.exports = { COUNT_QUEUED, workerFlags };
