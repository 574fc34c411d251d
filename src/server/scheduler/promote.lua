-- Moves a chunk of due jobs from `retry` and `schedule` to their queues.
--
-- ARGV[1]  a queue of the calling process. An entry that cannot be read goes there, and from there to `dead`.
-- Returns  { ms until more are due or -1 if the sets are empty, error messages... }
local clock = require('redis/clock')
local memory = require('redis/memory')
local payloads = require('redis/payloads')
local queues = require('redis/queues')
local steps = require('redis/steps')

local CHUNK = 50
-- Work is counted in bytes decoded, plus a share for each job. This much takes about 2 ms.
local MAX_WORK, WORK_PER_JOB = 200000, 500
local BLOCKED_DELAY_SECONDS = 60
local reply = { -1 }

-- The entries are the first ones in the set. Returns the work done.
local function move(set, entries)
  local groups, work = {}, 0
  for _, entry in ipairs(entries) do
    local fields = payloads.read(entry)
    local queue = fields and payloads.queue_of(fields) or ARGV[1]
    local group = groups[queue] or { entries = {}, stamped = {} }
    groups[queue] = group
    group.entries[#group.entries + 1] = entry
    group.stamped[#group.entries] = fields and payloads.stamp(entry, fields) or entry
    -- A stamp that replaces another is checked by decoding the job again.
    work = work + (WORK_PER_JOB + #entry) * (fields and fields.enqueued_at and 2 or 1)
  end

  local blocked = {}
  for queue, group in pairs(groups) do
    local ok, failure = pcall(queues.push_back, queue, unpack(group.stamped))
    if not ok then
      for _, entry in ipairs(group.entries) do blocked[#blocked + 1] = entry end
      reply[#reply + 1] = 'Cannot move due jobs to the queue ' .. queue .. ': ' .. steps.message(failure)
    end
  end
  -- Put off, so that they do not stand in the way of the jobs behind them.
  for _, entry in ipairs(blocked) do redis.call('ZADD', set, clock.seconds + BLOCKED_DELAY_SECONDS, entry) end
  if #blocked < #entries then redis.call('ZREMRANGEBYRANK', set, 0, #entries - #blocked - 1) end
  return work
end

local work = 0

-- Tells whether more may be due.
local function promote_chunk(set)
  local due = redis.call('ZRANGEBYSCORE', set, '-inf', clock.seconds, 'LIMIT', 0, CHUNK)
  if #due > 0 then work = work + move(set, due) end
  return #due == CHUNK
end

local function note_next_due(set)
  local next_due = tonumber(redis.call('ZRANGE', set, 0, 0, 'WITHSCORES')[2])
  if not next_due then return end
  local wait_ms = math.ceil(math.min(math.max(next_due - clock.seconds, 0), 3600) * 1000)
  if reply[1] == -1 or wait_ms < reply[1] then reply[1] = wait_ms end
end

-- Outside any pcall, so that the caller hears the READONLY of a demoted master, and reconnects.
memory.allow_moves()
-- The sets take turns, so that a backlog in one does not hold up the other.
local sets = { 'retry', 'schedule' }
repeat
  local unfinished = {}
  for _, set in ipairs(sets) do
    local ok, outcome = pcall(promote_chunk, set)
    if not ok then
      reply[#reply + 1] = 'Cannot move due jobs from ' .. set .. ': ' .. steps.message(outcome)
    elseif outcome then
      unfinished[#unfinished + 1] = set
    else
      note_next_due(set)
    end
  end
  sets = unfinished
until #sets == 0 or work >= MAX_WORK
for _, set in ipairs(sets) do note_next_due(set) end
return reply
