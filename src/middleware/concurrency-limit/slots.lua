-- The concurrency limit, whose one term is the cap. `pillion:slots:<name>` is the set of the claims that are running.
local claims = require('server/fetching/claims')
local limit = require('middleware/limits/limit')
local steps = require('redis/steps')

local AUDITED = 2
local policy = { kind = 'concurrency_limit' }

local function key(line)
  line.slots = line.slots or 'pillion:slots:' .. line.name
  return line.slots
end

local function free(line, ...)
  line.running = nil
  return redis.call('SREM', key(line), ...) > 0
end

function policy.room(line)
  line.running = line.running or redis.call('SCARD', key(line))
  return line.terms[1] - line.running
end

-- Collects ids in `line[list]`, for one call of `flush(line, ids...)` when the batch ends.
local function collect(line, list, id, flush)
  local ids = line[list]
  if not ids then
    ids = {}
    line[list] = ids
    steps.after_batch(function() flush(line, unpack(ids)) end)
  end
  ids[#ids + 1] = id
end

-- This cannot fail: `room` has read the key, and the script has written already.
local function arrive(line, ...)
  redis.call('SADD', key(line), ...)
  -- After a lost reply, some of them were there before.
  line.running = nil
end

function policy.take(line, id)
  line.running = line.running + 1
  collect(line, 'arriving', id, arrive)
end

function policy.has(line, id)
  return redis.call('SISMEMBER', key(line), id) == 1
end

-- A slot outlives its claim only if the claim was removed by hand, or recovered by a process without this module.
function policy.audit(line)
  for _, id in ipairs(redis.call('SRANDMEMBER', key(line), AUDITED)) do
    local lease, claim = id:match('^(.-) (%d+:%d+:.*)$')
    if redis.call('HEXISTS', claims.key(lease), claim) == 0 then free(line, id) end
  end
end

local slots = limit(policy)

local function leave(line, ...)
  if free(line, ...) and not line:is_empty() then require('middleware/limits/lines').advance_soon(line) end
end

-- The undo step of `admit`.
function slots.give_back(job, name, cap)
  collect(slots.line(name, cap), 'leaving', slots.id_of(job), leave)
end

return slots
