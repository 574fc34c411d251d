-- A lease's in-flight record: a hash from claim id, "<capsule>:<number>:<queue>", to payload. Beside a claim, under
-- its id with "+" in front, stand the steps that give back what the job took at admission.
local steps = require('redis/steps')

local claims = {}

function claims.key(lease)
  return 'pillion:inflight:' .. lease
end

-- Gives the `job` that steps see. They run one after another, so one table serves a whole batch.
local function job_viewer(lease)
  local job, payload = { lease = lease, claimed_in = claims.key(lease) }, nil
  function job.payload()
    payload = payload or redis.call('HGET', job.claimed_in, job.claim)
    return payload
  end
  return function(claim, replacement)
    job.claim, job.queue, job.held_in, payload = claim, claim:match('^%d+:%d+:(.*)$'), nil, replacement
    return job
  end
end

-- Ends claims whose jobs need nothing more.
function claims.forget(lease, ids)
  if #ids > 0 then redis.call('HDEL', claims.key(lease), unpack(ids)) end
end

local function attempt_each(job, list, position, problems)
  for index = 1, #list do
    local failure = steps.attempt(job, list[index])
    if failure then problems[#problems + 1] = { position = position, error = failure } end
  end
end

local function acknowledge(job, ack, undo, position, problems)
  job.is_stored = ack.move ~= nil
  local failure = ack.move and steps.attempt(job, ack.move)
  if failure then
    problems[#problems + 1] = { position = position, error = failure, kept = true }
    return false
  end
  if ack.steps then attempt_each(job, ack.steps, position, problems) end
  if undo then attempt_each(job, cjson.decode(undo), position, problems) end
  return true
end

-- Ends claims. An acknowledgement is { claim, payload, move, steps }, where `move` is a step that stores the job
-- and `payload` replaces the claimed one. A claim that has already ended is passed over, so this can be repeated.
-- Returns a list of { position, error, kept }. A job whose move failed is kept claimed.
function claims.acknowledge(lease, acknowledgements)
  if #acknowledgements == 0 then return {} end
  local key, problems, undo_fields, ended, to_forget = claims.key(lease), {}, {}, {}, {}
  for position, ack in ipairs(acknowledgements) do undo_fields[position] = '+' .. ack.claim end
  local undos, view = redis.call('HMGET', key, unpack(undo_fields)), job_viewer(lease)
  for position, ack in ipairs(acknowledgements) do
    local is_open = not ended[ack.claim] and (undos[position] or redis.call('HEXISTS', key, ack.claim) == 1)
    if is_open and acknowledge(view(ack.claim, ack.payload), ack, undos[position], position, problems) then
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
  if #admissions == 0 then return {} end
  local key, verdicts, is_open, undos, view = claims.key(lease), {}, {}, {}, job_viewer(lease)
  for position, admission in ipairs(admissions) do
    is_open[position] = redis.call('HEXISTS', key, admission.claim) == 1
    if is_open[position] and admission.undo then
      undos[#undos + 1], undos[#undos + 2] = '+' .. admission.claim, admission.undo
    end
  end
  if #undos > 0 then redis.call('HSET', key, unpack(undos)) end
  for position, admission in ipairs(admissions) do
    local verdict = 'gone'
    if is_open[position] then verdict = steps.decide(view(admission.claim), admission.steps) end
    if verdict then verdicts[tostring(position)] = verdict end
  end
  steps.end_batch()
  return verdicts
end

return claims
