-- The rate limit, whose terms are a count and an interval in ms. `pillion:starts:<name>` scores each job that started
-- by when it stops counting, so no interval, wherever it begins, has more starts than the count.
local clock = require('redis/clock')
local limit = require('middleware/limits/limit')

local MAX_TRIMMED = 1000
local policy = { kind = 'rate_limit' }

local function key(line)
  return 'pillion:starts:' .. line.name
end

function policy.room(line)
  line.started = line.started or redis.call('ZCOUNT', key(line), clock.ms, '+inf')
  return line.terms[1] - line.started
end

function policy.take(line, id)
  local until_ms = clock.ms + line.terms[2]
  line.started = line.started + redis.call('ZADD', key(line), until_ms, id)
  if line.is_trimmed then return end
  line.is_trimmed = true
  redis.call('PEXPIREAT', key(line), until_ms + 1)
  local past = redis.call('ZCARD', key(line)) - line.started
  if past > 0 then redis.call('ZREMRANGEBYRANK', key(line), 0, math.min(past, MAX_TRIMMED) - 1) end
end

function policy.has(line, id)
  return redis.call('ZSCORE', key(line), id)
end

function policy.more_room_at(line)
  local soonest = redis.call('ZRANGEBYSCORE', key(line), clock.ms, '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2]
  return soonest and soonest + 1
end

return limit(policy)
