-- Holds: where jobs wait, in order, until a feature releases them. A hold has a kind and a name.
--
--   pillion:held:<kind>:<name>  its jobs, oldest first: a list for maintenance, and otherwise a sorted set
--   pillion:holds:<kind>        a set of the names that have jobs
local clock = require('redis/clock')
local cookies = require('middleware/duplicate-jobs/cookies')
local entries = require('middleware/holds/entries')
local memory = require('redis/memory')
local queues = require('redis/queues')
local steps = require('redis/steps')

local CHUNK, MAX_JOBS, MAX_BYTES = 50, 500, 1e6

local holds = { key = require('middleware/holds/key') }
local last_rank = math.floor(clock.seconds * 1e6)
local indexed = {}

function holds.index(kind)
  return 'pillion:holds:' .. kind
end

function holds.is_list(kind)
  return kind == 'maintenance'
end

-- A rank behind every job that was held before.
function holds.next_rank()
  last_rank = last_rank + 1
  return last_rank
end

local function store(kind, key, entry)
  if holds.is_list(kind) then return redis.call('RPUSH', key, entry.payload) end
  entry.rank = entry.rank or holds.next_rank()
  while redis.call('ZADD', key, 'NX', string.format('%.0f', entry.rank), entries.encode(entry)) == 0 do
    entry.rank = entry.rank + 1
  end
end

-- A step for `job.hold`. In a sorted set the job goes last, unless it is given the rank that it had before.
function holds.add(job, kind, name, rank)
  local key = holds.key(kind, name)
  -- Indexed first: if that fails the job is still claimed, and not in a hold that nobody can find.
  if not indexed[key] then redis.call('SADD', holds.index(kind), name) end
  indexed[key] = true
  store(kind, key, { payload = job.payload(), queue = job.queue, rank = rank })
  job.held_in = key
end

function holds.size(kind, name)
  return redis.call(holds.is_list(kind) and 'LLEN' or 'ZCARD', holds.key(kind, name))
end

-- Returns the hold's size, and takes it off the index if that is 0.
function holds.tidy(kind, name)
  local size = holds.size(kind, name)
  if size == 0 then
    redis.call('SREM', holds.index(kind), name)
    indexed[holds.key(kind, name)] = nil
  end
  return size
end

-- The first entries: `count` of them, or as many as one script should move.
local function oldest(kind, key, count)
  local is_list, found, bytes, chunk = holds.is_list(kind), {}, 0, 8
  count = math.min(count, MAX_JOBS)
  while #found < count and bytes < MAX_BYTES do
    local asked = math.min(chunk, count - #found)
    local page = redis.call(is_list and 'LRANGE' or 'ZRANGE', key, #found, #found + asked - 1)
    for _, stored in ipairs(page) do
      found[#found + 1] = is_list and entries.from_payload(stored) or entries.from_member(stored)
      bytes = bytes + #stored
    end
    if #page < asked then break end
    chunk = CHUNK
  end
  return found
end

local function push_back(queue, payloads)
  queues.push_back(queue, unpack(payloads))
end

-- Moves up to `count` of the oldest jobs to their queues, in order. One call moves at most 500 jobs or about 1 MB.
--
--   options.prepare(entry)         gives the payload to enqueue, where that is not `entry.payload`
--   options.push(queue, payloads)  enqueues them, all or none. The default puts them at the back.
--   options.entries                the oldest jobs, each as { payload, queue }, if the caller has read them itself
--   options.fallback_queue         takes what cannot be read. A process there sends it on to `dead`.
--
-- Returns { released, left, errors, blocked }. `released` has the entries, each with the payload as `enqueued`. Jobs whose queue
-- is unknown or cannot be written to go to the back of the hold, where they stand in nobody's way.
function holds.release(kind, name, count, options)
  local key = holds.key(kind, name)
  local taken, groups = options.entries or oldest(kind, key, count), {}
  for _, entry in ipairs(taken) do
    entry.queue = entry.queue or options.fallback_queue
    if entry.queue then
      entry.enqueued = options.prepare and options.prepare(entry) or entry.payload
      groups[entry.queue] = groups[entry.queue] or {}
      table.insert(groups[entry.queue], entry.enqueued)
    end
  end

  memory.allow_moves()
  local released, errors, blocked = {}, {}, {}
  for queue, payloads in pairs(groups) do
    local ok, failure = pcall(options.push or push_back, queue, payloads)
    if not ok then
      blocked[queue] = true
      errors[#errors + 1] = 'Cannot release held jobs to the queue ' .. queue .. ': ' .. steps.message(failure)
    end
  end
  if holds.is_list(kind) then
    redis.call('LTRIM', key, #taken, -1)
  elseif #taken > 0 then
    redis.call('ZREMRANGEBYRANK', key, 0, #taken - 1)
  end
  for _, entry in ipairs(taken) do
    if not entry.queue or blocked[entry.queue] then
      store(kind, key, { payload = entry.payload, queue = entry.queue })
    else
      released[#released + 1] = entry
      -- A damaged cookie must not end the script while jobs wait to be stored again.
      pcall(cookies.released, entry.payload)
    end
  end
  return { released = released, left = holds.tidy(kind, name), errors = errors, blocked = blocked }
end

return holds
