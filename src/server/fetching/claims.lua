-- A lease's in-flight record: a hash from claim id, "<capsule>:<number>:<queue>", to payload. Beside a claim, under
-- its id with "+" in front, stand the steps that give back what the job took at admission.
local steps = require('redis/steps')

local claims = {}

function claims.key(lease)
  return 'pillion:inflight:' .. lease
end

local function job_of(lease, claim, payload)
  local queue = claim:match('^%d+:%d+:(.*)$')
  return { lease = lease, claim = claim, claimed_in = claims.key(lease), queue = queue, payload = payload }
end

-- Ends claims whose jobs need nothing more.
function claims.forget(lease, ids)
  if #ids > 0 then redis.call('HDEL', claims.key(lease), unpack(ids)) end
end

-- Ends claims. An acknowledgement is { claim, payload, move, steps }, where `move` is a step that stores the job
-- and `payload` replaces the claimed one. A claim that has already ended is passed over, so this can be repeated.
-- Returns a list of { position, error, kept }. A job whose move failed is kept claimed.
function claims.acknowledge(lease, acknowledgements)
  local key, problems = claims.key(lease), {}
  for position, ack in ipairs(acknowledgements) do
    local undo_field = '+' .. ack.claim
    local record = redis.call('HMGET', key, ack.claim, undo_field)
    if record[1] then
      local job = job_of(lease, ack.claim, function() return ack.payload or record[1] end)
      job.is_stored = ack.move ~= nil
      local function attempt(step, kept)
        local failure = steps.attempt(job, step)
        if failure then problems[#problems + 1] = { position = position, error = failure, kept = kept } end
        return not failure
      end
      if not ack.move or attempt(ack.move, true) then
        redis.call('HDEL', key, ack.claim, undo_field)
        for _, step in ipairs(ack.steps or {}) do attempt(step) end
        for _, step in ipairs(record[2] and cjson.decode(record[2]) or {}) do attempt(step) end
      end
    end
  end
  steps.end_batch()
  return problems
end

-- Runs admission steps. An admission is { claim, steps, undo }, with `undo` as JSON text.
-- Returns verdicts by position, where "gone" stands for a claim that has ended.
function claims.admit(lease, admissions)
  local key, verdicts = claims.key(lease), {}
  for position, admission in ipairs(admissions) do
    local claim, verdict = admission.claim, 'gone'
    if redis.call('HEXISTS', key, claim) == 1 then
      if admission.undo then redis.call('HSET', key, '+' .. claim, admission.undo) end
      verdict = steps.decide(job_of(lease, claim, function() return redis.call('HGET', key, claim) end), admission.steps)
    end
    if verdict then verdicts[tostring(position)] = verdict end
  end
  steps.end_batch()
  return verdicts
end

return claims
