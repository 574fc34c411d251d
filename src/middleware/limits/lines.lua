-- The line of jobs that wait for one limit: first those that were released and have not arrived, then those held.
--
--   pillion:released:<kind>:<name>  copies of the released jobs, as entries.lua stores them. Each reserves room.
--   pillion:stuck:<kind>:<name>     see reservations.lua
--   pillion:limits:<kind>:<worker>  the names of the worker's lines, scored by when each is next due to be swept
--   pillion:limits:<kind>           the workers that have lines
--
-- A reservation only keeps the order. Admission enforces the limit, so one that is dropped too soon does no harm.
local clock = require('redis/clock')
local entries = require('middleware/holds/entries')
local holds = require('middleware/holds/holds')
local line_of = require('middleware/limits/line')
local payloads = require('redis/payloads')
local queues = require('redis/queues')
local steps = require('redis/steps')

local MAX_RELEASED = 200
local lines = { SWEEP_MS = 1000, FRONT = 500, TICKET = '"pillion_limit":' }
-- What this script may still do, in units of about one released job.
local budget = 250

function lines.due_key(kind, worker)
  return 'pillion:limits:' .. kind .. ':' .. worker
end

function lines.has_budget()
  return budget > 0
end

local function worker_of(line)
  return line.name:match('^[^/]*')
end

function lines.sweep_by(line, ms)
  redis.call('ZADD', lines.due_key(line.kind, worker_of(line)), 'LT', ms, line.name)
end

function lines.open(line)
  if line.is_listed then return end
  redis.call('SADD', 'pillion:limits:' .. line.kind, worker_of(line))
  redis.call('ZADD', lines.due_key(line.kind, worker_of(line)), 'NX', clock.ms + lines.SWEEP_MS, line.name)
  line.empty, line.is_listed = false, true
end

function lines.close(line)
  local due = lines.due_key(line.kind, worker_of(line))
  redis.call('DEL', line.released, 'pillion:stuck:' .. line.id)
  redis.call('ZREM', due, line.name)
  if redis.call('EXISTS', due) == 0 then redis.call('SREM', 'pillion:limits:' .. line.kind, worker_of(line)) end
  line.empty, line.is_listed = true, false
end

-- The entry of the released job at this position.
function lines.reservation(line, position)
  local member = redis.call('ZRANGE', line.released, position, position)[1]
  return member and entries.from_member(member)
end

function lines.drop_reservation(line, rank)
  return redis.call('ZREMRANGEBYSCORE', line.released, rank, rank) > 0
end

-- Where a released job stands near the front of its queue, as an index from the back.
function lines.find_in_queue(entry)
  return tonumber(redis.pcall('LPOS', queues.key(entry.queue), entry.payload, 'RANK', -1, 'MAXLEN', lines.FRONT))
end

-- Releases jobs with a ticket: the fields that ticket.ts reads. `push` is as for holds.release, and so is
-- `lines.fallback_queue`, which a sweep sets.
function lines.release(line, count, push)
  local ticket = lines.TICKET .. cjson.encode(line.name) .. ',"' .. line.kind .. '_resume":true,"' .. line.kind
  local function prepare(entry)
    budget = budget - 1 - #entry.payload / 1000
    local fields = payloads.read(entry.payload)
    if entry.is_stray and not fields then return entry.payload end
    local stamped = fields and payloads.stamp(entry.payload, fields) or entry.payload
    local added = ticket .. string.format('_buffered_at":%.6f', entry.rank / 1e6)
    local since = fields and fields.pillion_waiting_since == nil and fields.enqueued_at
    if type(since) == 'number' and math.abs(since) < math.huge then
      added = added .. string.format(',"pillion_waiting_since":%.3f', since)
    end
    return payloads.append(stamped, added)
  end
  local options = { prepare = prepare, push = push, fallback_queue = lines.fallback_queue }
  return holds.release(line.kind, line.name, math.min(count, MAX_RELEASED), options)
end

-- To the front of the queue, but behind `previous` if that is still there. Otherwise, with fewer free processes than
-- room under the limit, each released job would pass those before it, and they would wait until the hold was empty.
local function push_behind(previous, queue, released)
  local key, front = queues.key(queue), {}
  local index = previous and previous.queue == queue and lines.find_in_queue(previous)
  local ahead = index and redis.call('RPOP', key, redis.call('LLEN', key) - index) or {}
  for i = #released, 1, -1 do front[#front + 1] = released[i] end
  for i = #ahead, 1, -1 do front[#front + 1] = ahead[i] end
  queues.push_front(queue, unpack(front))
  budget = budget - #ahead / 20
end

-- Releases as many jobs as there is room for. Where the terms are unknown, it releases those that are owed in place of
-- jobs that gave up their turn. Returns error messages.
function lines.advance(line)
  budget = budget - 3
  local policy, reserved = line.policy, redis.call('ZCARD', line.released)
  local wanted = policy and policy.room(line) - reserved or line.owed
  local count, outcome = math.min(wanted, MAX_RELEASED - reserved), nil
  line.owed = 0
  if count > 0 then
    local previous = reserved > 0 and lines.reservation(line, -1)
    outcome = lines.release(line, count, function(queue, released) push_behind(previous, queue, released) end)
    for _, entry in ipairs(outcome.released) do
      local copy = entries.encode({ rank = entry.rank, queue = entry.queue, payload = entry.enqueued })
      reserved = reserved + redis.call('ZADD', line.released, entry.rank, copy)
    end
  end
  local held = outcome and outcome.left or holds.size(line.kind, line.name)
  if held + reserved == 0 then lines.close(line) end
  local more_room_at = held > 0 and policy and policy.more_room_at and policy.more_room_at(line)
  if more_room_at then lines.sweep_by(line, more_room_at) end
  return outcome and outcome.errors or {}
end

-- Advances the line once, when this batch has been committed. If the script has done enough, a sweep does it.
function lines.advance_soon(line)
  if line.is_advancing then return end
  line.is_advancing = true
  steps.after_batch(function()
    line.is_advancing = false
    if lines.has_budget() then lines.advance(line) else lines.sweep_by(line, clock.ms) end
  end)
end

-- An acknowledgement step for a released job that did not start. With `replace` at 1 the next job takes its turn.
function lines.forfeit(_, kind, name, rank, replace)
  local line = line_of(kind, name)
  if not lines.drop_reservation(line, rank) then return end
  line.owed = line.owed + replace
  -- Otherwise the room stays unused until a job ends or a sweep comes. Advancing an empty line closes it.
  if replace == 1 or holds.size(kind, name) == 0 then lines.advance_soon(line) end
end

return lines
