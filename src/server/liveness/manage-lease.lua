-- The turning points in a lease's life.
--
-- ARGV[1]   open, stop, abandon or close
-- ARGV[2]   the lease
-- ARGV[3..] for open: identity, silence (ms), grace (ms); for abandon: in how many ms others may recover it
-- Returns   for close: 1, or 0 if the lease still has claims
local claims = require('server/fetching/claims')
local clock = require('redis/clock')
local leases = require('server/liveness/leases')
local memory = require('redis/memory')

local action, lease = ARGV[1], ARGV[2]
local key = leases.key(lease)
memory.allow_moves()

if action == 'open' then
  redis.call('ZADD', leases.ALL, clock.ms + ARGV[4], lease)
  redis.call('HSET', key, 'identity', ARGV[3], 'grace', ARGV[5], 'sequence', 0)
elseif action == 'stop' then
  if redis.call('EXISTS', key) == 0 then return 0 end
  redis.call('HSET', key, 'stopping', 1)
elseif action == 'abandon' then
  if redis.call('EXISTS', key) == 0 then return 0 end
  redis.call('HSET', key, 'reclaimed', 1)
  redis.call('ZADD', leases.ALL, clock.ms + ARGV[3], lease)
else
  if redis.call('EXISTS', claims.key(lease)) == 1 then return 0 end
  redis.call('DEL', key)
  redis.call('ZREM', leases.ALL, lease)
end
return 1
