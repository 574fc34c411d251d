-- Runs the steps that middleware attached to a job. A step is { module, function, arguments... }.
--
-- The function is called as fn(job, arguments...). `job.queue` is the job's queue and `job.payload()` its JSON; on a
-- server, `job.lease` names the process's lease, `job.claim` this claim of the job and `job.claimed_in` the key that
-- records it. At an acknowledgement, `job.is_stored` tells whether the job goes somewhere, and `job.held_in` is the
-- key of the hold that has taken it. `job` describes the next job once this one's steps and commits have run.
--
-- At a push or an admission it returns nil to agree, or a table with any of:
--   stop    true to refuse the job
--   result  a string or number for the step's onResult
--   commit  a function that makes the step's writes, called only if no step refuses
local steps = {}

local function call(job, step)
  step.run = step.run or require(step[1])[step[2]]
  return step.run(job, unpack(step, 3))
end

-- Redis raises a failed command as a table in some versions and as a string in others.
function steps.message(failure)
  return type(failure) == 'table' and failure.err or tostring(failure)
end

-- Runs one step for its effects. Returns an error message if it failed.
function steps.attempt(job, step)
  local ok, failure = pcall(call, job, step)
  if not ok then return steps.message(failure) end
end

local later = {}

-- On a server: calls `action` after the last acknowledgement or admission of this batch, so that a step can do once
-- what many jobs ask for. A failure is not reported, so this is only for work that cannot fail, or that something
-- else repeats.
function steps.after_batch(action)
  later[#later + 1] = action
end

function steps.end_batch()
  for _, action in ipairs(later) do pcall(action) end
  later = {}
end

-- One table for all jobs: growing a new one costs as much as a command.
local commits = {}

local function decide(job, list)
  local verdict = nil
  for position = 1, #list do
    local answer = call(job, list[position])
    commits[position] = answer and answer.commit or false
    if answer then
      if answer.result then
        verdict = verdict or { results = {} }
        verdict.results[tostring(position)] = answer.result
      end
      if answer.stop then
        verdict = verdict or {}
        verdict.stop = true
        return verdict
      end
    end
  end
  for position = 1, #list do
    if commits[position] then commits[position]() end
  end
  return verdict
end

-- Asks each step, and commits if all agree. Returns nil, or a verdict: { stop, error, results }.
function steps.decide(job, list)
  local ok, verdict = pcall(decide, job, list)
  if ok then return verdict end
  return { stop = true, error = steps.message(verdict) }
end

return steps
