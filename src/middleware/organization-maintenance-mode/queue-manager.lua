-- All that is done to a buffer once it has jobs. Its lease is a hash of `holder` and `resumed`, a count of jobs.
--
-- ARGV[1]   the name of a function below
-- ARGV[2..] its arguments
local buffers = require('middleware/organization-maintenance-mode/buffers')
local cookies = require('middleware/duplicate-jobs/cookies')
local holds = require('middleware/holds/holds')
local memory = require('redis/memory')
local moves = require('server/fetching/moves')
local queues = require('redis/queues')

local MAX_JOBS, MAX_BYTES = 1000, 1e6
local DROPPED_INDEX, DROPPED_SECONDS = 'pillion:maintenance:dropped', 7 * 24 * 60 * 60
local TO_DEAD = ''

local lease_key = buffers.lease_key
local function dropped_key(id) return DROPPED_INDEX .. ':' .. id end

-- As many entries as one script should move, from the head of a list or, newest first, from its tail.
local function read(key, count, from_tail)
  local found, bytes, chunk = {}, 0, 8
  while #found < count and bytes < MAX_BYTES do
    local first, last = #found, math.min(#found + chunk, count) - 1
    local page = from_tail and redis.call('LRANGE', key, -last - 1, -first - 1) or redis.call('LRANGE', key, first, last)
    for i = 1, #page do
      local entry = page[from_tail and #page + 1 - i or i]
      found[first + i], bytes = entry, bytes + #entry
    end
    if #found <= last then break end
    chunk = math.min(chunk * 2, 128)
  end
  return found
end

local function push(queue, payloads)
  if queue ~= TO_DEAD then return queues.push_back(queue, unpack(payloads)) end
  for _, payload in ipairs(payloads) do
    moves.to_set({ payload = function() return payload end }, 'dead', 0)
  end
end

local actions = {}

-- Takes or renews the lease. Returns the oldest entries, which stay in the buffer, or nil if another has the lease.
function actions.peek(id, holder, lease_ms, count)
  local lease = lease_key(id)
  if (redis.call('HGET', lease, 'holder') or holder) ~= holder then return nil end
  local batch = read(buffers.key(id), math.min(count, MAX_JOBS))
  if #batch == 0 then
    holds.tidy(buffers.KIND, id)
    redis.call('DEL', lease)
  else
    redis.call('HSET', lease, 'holder', holder)
    redis.call('PEXPIRE', lease, lease_ms)
  end
  return batch
end

-- Exchanges what `peek` gave, known by its first and last entry, for as many jobs: their queues as a JSON list, and
-- their payloads parted by NUL.
-- Returns nil if the lease or the entries are gone, or else { jobs left, errors, queues that took nothing }.
function actions.commit(id, holder, first, last, queue_list, payloads)
  local key, lease, entries, blocked = buffers.key(id), lease_key(id), {}, {}
  local start = 1
  for i, queue in ipairs(cjson.decode(queue_list)) do
    local stop = payloads:find('\0', start, true) or #payloads + 1
    entries[i], start = { queue = queue, payload = payloads:sub(start, stop - 1) }, stop + 1
  end
  if redis.call('HGET', lease, 'holder') ~= holder then return nil end
  if redis.call('LINDEX', key, 0) ~= first or redis.call('LINDEX', key, #entries - 1) ~= last then return nil end

  local outcome = holds.release(buffers.KIND, id, #entries, { entries = entries, push = push })
  for queue in pairs(outcome.blocked) do blocked[#blocked + 1] = queue end
  -- Jobs that went to the back may have made a new list, which has no expiry yet.
  if #blocked > 0 then buffers.renew(id) end
  if outcome.left == 0 then redis.call('DEL', lease) else redis.call('HINCRBY', lease, 'resumed', #outcome.released) end
  return { outcome.left, outcome.errors, blocked }
end

function actions.unlock(id, holder)
  if redis.call('HGET', lease_key(id), 'holder') == holder then redis.call('DEL', lease_key(id)) end
end

function actions.renew(...)
  for _, id in ipairs({ ... }) do
    if not buffers.renew(id) then holds.tidy(buffers.KIND, id) end
  end
end

-- Sets a batch aside, behind any jobs that were dropped before. Returns { jobs moved, jobs left }.
function actions.drop(id)
  local key, dropped = buffers.key(id), dropped_key(id)
  local batch = read(key, MAX_JOBS)
  if #batch > 0 then
    redis.call('SADD', DROPPED_INDEX, id)
    redis.call('RPUSH', dropped, unpack(batch))
    redis.call('LTRIM', key, #batch, -1)
    redis.call('EXPIRE', dropped, DROPPED_SECONDS)
    redis.call('EXPIRE', DROPPED_INDEX, DROPPED_SECONDS)
    -- These jobs may never run, so they must not go on absorbing duplicates.
    for _, payload in ipairs(batch) do pcall(cookies.removed, payload) end
  end
  return { #batch, holds.tidy(buffers.KIND, id) }
end

-- Returns dropped jobs to the head of the buffer, newest first. It seizes the lease until the oldest are back, so
-- that none is resumed out of turn. Returns { jobs moved, jobs left }.
function actions.restore(id, holder, lease_ms)
  local key, dropped, lease = buffers.key(id), dropped_key(id), lease_key(id)
  local size = redis.call('LLEN', dropped)
  if size == 0 then return { 0, 0 } end
  local moved = size
  redis.call('SADD', holds.index(buffers.KIND), id)
  if redis.call('RENAMENX', dropped, key) == 0 then
    local batch = read(dropped, MAX_JOBS, true)
    moved = #batch
    redis.call('LPUSH', key, unpack(batch))
    redis.call('LTRIM', dropped, 0, -moved - 1)
  end
  buffers.renew(id)
  redis.call('DEL', lease)
  if moved == size then
    redis.call('SREM', DROPPED_INDEX, id)
  else
    redis.call('HSET', lease, 'holder', holder)
    redis.call('PEXPIRE', lease, lease_ms)
  end
  return { moved, size - moved }
end

memory.allow_moves()
return actions[ARGV[1]](unpack(ARGV, 2))
