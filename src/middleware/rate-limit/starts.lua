-- The rate limit, whose terms are a count and an interval in ms. `pillion:starts:<name>` scores each job that started
-- by when it did, so no interval, wherever it begins, has more starts than the count.
local clock = require('redis/clock')
local limit = require('middleware/limits/limit')

local MAX_TRIMMED = 1000
local policy = { kind = 'rate_limit' }

local function key(line)
  return 'pillion:starts:' .. line.name
end

local function window_start(line)
  return clock.ms - line.terms[2]
end

function policy.room(line)
  line.started = line.started or redis.call('ZCOUNT', key(line), window_start(line), '+inf')
  return line.terms[1] - line.started
end

function policy.take(line, id)
  line.started = line.started + redis.call('ZADD', key(line), clock.ms, id)
  if line.is_trimmed then return end
  line.is_trimmed = true
  redis.call('PEXPIREAT', key(line), clock.ms + line.terms[2] + 1)
  local past = redis.call('ZCARD', key(line)) - line.started
  if past > 0 then redis.call('ZREMRANGEBYRANK', key(line), 0, math.min(past, MAX_TRIMMED) - 1) end
end

function policy.has(line, id)
  return redis.call('ZSCORE', key(line), id)
end

function policy.more_room_at(line)
  local oldest = redis.call('ZRANGEBYSCORE', key(line), window_start(line), '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2]
  return oldest and oldest + line.terms[2] + 1
end

return limit(policy)
