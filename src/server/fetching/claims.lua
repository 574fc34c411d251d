-- A lease's in-flight record: a hash from claim id, "<capsule>:<number>:<queue>", to payload. Beside a claim, under
-- its id with "+" in front, stand the steps that give back what the job took at admission.
--
-- Commits arrive in runs, as runs.ts makes them: { claims, steps, varying, moves, payloads }. Positions count claims
-- from 1, through all the runs.
local steps = require('redis/steps')

local claims = {}

function claims.key(lease)
  return 'pillion:inflight:' .. lease
end

-- Few steps ask for the queue, so it is worked out only then.
local WITH_QUEUE = {
  __index = function(job, name)
    if name == 'queue' then return job.claim:match('^%d+:%d+:(.*)$') end
  end,
}

-- Calls visit(job, run, position) for each claim, with `run.steps` set to that claim's. Steps run one after another,
-- so one `job` serves them all.
local function each_claim(lease, runs, visit)
  local job, payload, position = setmetatable({ lease = lease, claimed_in = claims.key(lease) }, WITH_QUEUE), nil, 0
  function job.payload()
    payload = payload or redis.call('HGET', job.claimed_in, job.claim)
    return payload
  end
  for _, run in ipairs(runs) do
    local list, varying, payloads = run.steps, run.varying, run.payloads
    for index, claim in ipairs(run.claims) do
      for i = 1, #varying do
        local argument = varying[i]
        list[argument[1]][argument[2]] = argument[3][index]
      end
      job.claim, payload, position = claim, payloads and payloads[index], position + 1
      visit(job, run, position)
    end
  end
end

-- Ends claims whose jobs need nothing more.
function claims.forget(lease, ids)
  if #ids > 0 then redis.call('HDEL', claims.key(lease), unpack(ids)) end
end

-- An acknowledgement step for whoever does not know what the job took at admission.
function claims.undo_as_recorded(job)
  local undo, failure = redis.call('HGET', job.claimed_in, '+' .. job.claim), nil
  for _, step in ipairs(undo and cjson.decode(undo) or {}) do failure = steps.attempt(job, step) or failure end
  if failure then error(failure, 0) end
end

-- Ends claims. A claim that has already ended is passed over, so this can be repeated.
-- Returns a list of { position, error, kept }. A job whose move failed is kept claimed.
function claims.acknowledge(lease, runs)
  if #runs == 0 then return {} end
  local problems, ended, to_forget, count = {}, {}, {}, 0
  each_claim(lease, runs, function(job, run, position)
    local claim, list, moves = job.claim, run.steps, run.moves
    if ended[claim] or redis.call('HEXISTS', job.claimed_in, claim) == 0 then return end
    job.is_stored, job.held_in = moves or false, nil
    for index = 1, #list do
      local failure = steps.attempt(job, list[index])
      if failure then
        local kept = moves and index == 1 or nil
        problems[#problems + 1] = { position = position, error = failure, kept = kept }
        if kept then return end
      end
    end
    -- A stored job leaves at once, so that nothing can fail while it is in two places. The others leave together.
    if moves then
      redis.call('HDEL', job.claimed_in, claim, '+' .. claim)
    else
      ended[claim], to_forget[count + 1], to_forget[count + 2], count = true, claim, '+' .. claim, count + 2
    end
  end)
  claims.forget(lease, to_forget)
  steps.end_batch()
  return problems
end

-- Runs admission steps. `undo_at(position)` gives the undo steps as JSON, or '' if there are none.
-- Returns verdicts by position, where "gone" stands for a claim that has ended, and true if any job was refused.
function claims.admit(lease, runs, undo_at)
  if #runs == 0 then return {} end
  local verdicts, undos, count, refused = {}, {}, 0, nil
  each_claim(lease, runs, function(job, run, position)
    local verdict, undo = 'gone', undo_at(position)
    if redis.call('HEXISTS', job.claimed_in, job.claim) == 1 then
      if undo ~= '' then undos[count + 1], undos[count + 2], count = '+' .. job.claim, undo, count + 2 end
      verdict = steps.decide(job, run.steps)
      if verdict and verdict.stop then refused = true end
    end
    if verdict then verdicts[tostring(position)] = verdict end
  end)
  -- Safe to leave until now: no step's failure ends the script, and the key is there.
  if count > 0 then redis.call('HSET', claims.key(lease), unpack(undos)) end
  steps.end_batch()
  return verdicts, refused
end

return claims
