-- Removes a chunk of the oldest dead jobs, where there are too many or they are too old.
--
-- ARGV[1]  how many to keep
-- ARGV[2]  for how many seconds
-- Returns  1 if there are more to remove
local clock = require('redis/clock')

local CHUNK = 1000

local size = redis.call('ZCARD', 'dead')
if size == 0 then return 0 end
local excess = math.max(size - ARGV[1], redis.call('ZCOUNT', 'dead', '-inf', clock.seconds - ARGV[2]))
if excess > 0 then redis.call('ZREMRANGEBYRANK', 'dead', 0, math.min(excess, CHUNK) - 1) end
return excess > CHUNK and 1 or 0
