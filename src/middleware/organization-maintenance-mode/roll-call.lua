-- Opens or renews a roll call, and reads who exists and who has answered, all at one instant.
--
-- ARGV[1]  the roll call
-- ARGV[2]  for how many seconds it stands
-- ARGV[3]  the set of processes that are exiting with a job of the organization
-- Returns  { 1 if it was not open before, answers as field and value, leases, Ruby processes that enforce,
--            Sidekiq's live processes as identity and info, processes that are exiting }
local clock = require('redis/clock')
local leases = require('server/liveness/leases')
local memory = require('redis/memory')

local ROLL_CALLS, RUBY = 'pillion:maintenance:roll_calls', 'pillion:maintenance:ruby'
local answers = 'pillion:maintenance:answers:' .. ARGV[1]

memory.allow_moves()
for _, key in ipairs({ ROLL_CALLS, RUBY }) do redis.call('ZREMRANGEBYSCORE', key, '-inf', clock.seconds) end
local opened = redis.call('ZADD', ROLL_CALLS, clock.seconds + ARGV[2], ARGV[1])
for _, key in ipairs({ ROLL_CALLS, answers }) do redis.call('EXPIRE', key, ARGV[2]) end

local listed = {}
for _, identity in ipairs(redis.call('SMEMBERS', 'processes')) do
  local info = redis.call('HGET', identity, 'info')
  if info then listed[#listed + 1] = { identity, info } end
end
return {
  opened,
  redis.call('HGETALL', answers),
  redis.call('ZRANGE', leases.ALL, 0, -1),
  redis.call('ZRANGE', RUBY, 0, -1),
  listed,
  redis.call('SMEMBERS', ARGV[3]),
}
