-- Renews a process's lease, and looks for leases that have run out.
--
-- A silent lease is first doubted, and reclaimed only when its grace has passed as well. The grace starts when another
-- process gets through to Redis, so after an outage everyone has that long to beat again.
--
-- ARGV[1]   the lease
-- ARGV[2]   for how many ms it may now be silent
-- ARGV[3]   1 if this process may judge others: it has not itself been cut off lately
-- ARGV[4..] keys of Sidekiq's heartbeat, to keep while the event loop is too busy to write them
-- Returns   the leases whose jobs this process should recover, or nil if its own lease has lapsed
local clock = require('redis/clock')
local leases = require('server/liveness/leases')
local memory = require('redis/memory')

local RECOVERY_MS = 5000
local own = ARGV[1]

local state = redis.call('HMGET', leases.key(own), 'identity', 'reclaimed', 'doubted')
if not state[1] or state[2] then return nil end
memory.allow_moves()
redis.call('ZADD', leases.ALL, clock.ms + ARGV[2], own)
if state[3] then redis.call('HDEL', leases.key(own), 'doubted') end
for i = 4, #ARGV do redis.call('EXPIRE', ARGV[i], 60) end

local dead = {}
for _, lease in ipairs(redis.call('ZRANGEBYSCORE', leases.ALL, '-inf', clock.ms, 'LIMIT', 0, 100)) do
  local key = leases.key(lease)
  local grace, doubted, reclaimed = unpack(redis.call('HMGET', key, 'grace', 'doubted', 'reclaimed'))
  if grace and not doubted and not reclaimed then
    redis.call('HSET', key, 'doubted', 1)
    redis.call('ZADD', leases.ALL, clock.ms + grace, lease)
  elseif reclaimed or ARGV[3] == '1' then
    redis.call('HSET', key, 'reclaimed', 1)
    -- If this process does not finish the recovery, another takes it up then.
    redis.call('ZADD', leases.ALL, clock.ms + RECOVERY_MS, lease)
    dead[#dead + 1] = lease
  end
end
return dead
