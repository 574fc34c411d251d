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

local function acknowledge(lease, ack, undo, on_problem)
  local payload = ack.payload
  local job = job_of(lease, ack.claim, function()
    payload = payload or redis.call('HGET', claims.key(lease), ack.claim)
    return payload
  end)
  job.is_stored = ack.move ~= nil
  local failure = ack.move and steps.attempt(job, ack.move)
  if failure then return on_problem(failure, true) end
  for _, list in ipairs({ ack.steps or {}, undo and cjson.decode(undo) or {} }) do
    for _, step in ipairs(list) do
      failure = steps.attempt(job, step)
      if failure then on_problem(failure) end
    end
  end
  return true
end

-- Ends claims. An acknowledgement is { claim, payload, move, steps }, where `move` is a step that stores the job
-- and `payload` replaces the claimed one. A claim that has already ended is passed over, so this can be repeated.
-- Returns a list of { position, error, kept }. A job whose move failed is kept claimed.
function claims.acknowledge(lease, acknowledgements)
  if #acknowledgements == 0 then return {} end
  local key, problems, undo_fields, ended, to_forget = claims.key(lease), {}, {}, {}, {}
  for position, ack in ipairs(acknowledgements) do undo_fields[position] = '+' .. ack.claim end
  local undos = redis.call('HMGET', key, unpack(undo_fields))
  for position, ack in ipairs(acknowledgements) do
    local function on_problem(failure, kept)
      problems[#problems + 1] = { position = position, error = failure, kept = kept }
    end
    local is_open = not ended[ack.claim] and (undos[position] or redis.call('HEXISTS', key, ack.claim) == 1)
    if is_open and acknowledge(lease, ack, undos[position], on_problem) then
      ended[ack.claim] = true
      -- A stored job leaves at once, so that nothing can fail while it is in two places. The others leave together.
      if ack.move then
        claims.forget(lease, { ack.claim, undo_fields[position] })
      else
        to_forget[#to_forget + 1], to_forget[#to_forget + 2] = ack.claim, undo_fields[position]
      end
    end
  end
  claims.forget(lease, to_forget)
  steps.end_batch()
  return problems
end

-- Runs admission steps. An admission is { claim, steps, undo }, with `undo` as JSON text.
-- Returns verdicts by position, where "gone" stands for a claim that has ended.
function claims.admit(lease, admissions)
  local key, verdicts, is_open, undos = claims.key(lease), {}, {}, {}
  for position, admission in ipairs(admissions) do
    is_open[position] = redis.call('HEXISTS', key, admission.claim) == 1
    if is_open[position] and admission.undo then
      undos[#undos + 1], undos[#undos + 2] = '+' .. admission.claim, admission.undo
    end
  end
  if #undos > 0 then redis.call('HSET', key, unpack(undos)) end
  for position, admission in ipairs(admissions) do
    local claim, verdict = admission.claim, 'gone'
    if is_open[position] then
      verdict = steps.decide(job_of(lease, claim, function() return redis.call('HGET', key, claim) end), admission.steps)
    end
    if verdict then verdicts[tostring(position)] = verdict end
  end
  steps.end_batch()
  return verdicts
end

return claims
