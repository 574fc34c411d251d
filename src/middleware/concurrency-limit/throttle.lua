-- The adaptive cap that a worker's processes share. `pillion:throttle:<worker>` has the cap as it was at the last
-- report of strain, and the recovery since then is worked out from the time.
--
-- ARGV[1]  the worker
-- ARGV[2]  the declared cap
-- ARGV[3]  the least that it may shrink to
-- ARGV[4]  the ms between steps
-- ARGV[5]  1 if this process sees strain
-- Returns  { the cap, 1 if this call shrank it }
local clock = require('redis/clock')

local key, declared, interval_ms = 'pillion:throttle:' .. ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[4])
local least = math.min(tonumber(ARGV[3]), declared)

-- Returns the cap after at most this many steps of recovery, and how many it took.
local function recover(cap, most)
  local taken = 0
  while cap < declared and taken < most do cap, taken = math.max(cap + 1, math.floor(cap * 1.1)), taken + 1 end
  return math.min(cap, declared), taken
end

local stored, strained_at, shrunk_at = unpack(redis.call('HMGET', key, 'cap', 'strained_at', 'shrunk_at'))
local cap = stored and recover(tonumber(stored), math.floor((clock.ms - strained_at) / interval_ms)) or declared
if ARGV[5] ~= '1' then return { cap, 0 } end

local before = cap
if not shrunk_at or clock.ms - shrunk_at >= interval_ms then
  cap, shrunk_at = math.max(math.floor(cap / 2), least), clock.ms
end
local _, steps_left = recover(cap, math.huge)
redis.call('HSET', key, 'cap', cap, 'strained_at', clock.ms, 'shrunk_at', shrunk_at)
redis.call('PEXPIRE', key, steps_left * interval_ms)
return { cap, cap < before and 1 or 0 }
