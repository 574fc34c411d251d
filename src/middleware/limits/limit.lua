-- Makes the steps of a limit from its policy. Each function of a policy is given the line, with its `name` and `terms`.
--
--   policy.kind                the kind of its holds
--   policy.room(line)          how many more jobs may start now
--   policy.take(line, id)      counts a starting job
--   policy.has(line, id)       whether the job has been counted already
--   policy.more_room_at(line)  optional: when time alone will have made room, in ms
--   policy.audit(line)         optional: called by each sweep
local line_of = require('middleware/limits/line')

local REFUSED = { stop = true, result = 1 }

-- Whether a job may start before all that wait. Its rank is 0 unless it has been held.
local function is_next(line, rank, room)
  if line:is_empty() then return true end
  if rank > 0 and redis.call('ZCOUNT', line.released, rank, rank) > 0 then return true end
  local ahead = redis.call('ZCOUNT', line.held, '-inf', rank > 0 and rank or '+inf')
  return ahead == 0 and room > redis.call('ZCARD', line.released)
end

return function(policy)
  local limit = {}

  function limit.id_of(job)
    return job.lease .. ' ' .. job.claim
  end

  -- A limit has one term or two. Neighbouring jobs nearly always ask for the same line.
  local last = {}
  function limit.line(name, first, second)
    if last.name ~= name then last = line_of(policy.kind, name) end
    local terms = last.terms
    if not terms or terms[1] ~= first or terms[2] ~= second then last.policy, last.terms = policy, { first, second } end
    return last
  end

  -- An admission step. Its result, if any, says that the job must be held.
  function limit.admit(job, name, rank, ...)
    local line, id = limit.line(name, ...), limit.id_of(job)
    local room = policy.room(line)
    if room <= 0 or not is_next(line, rank, room) then
      -- It was admitted if the reply to this was lost.
      return not policy.has(line, id) and REFUSED or nil
    end
    local function commit()
      policy.take(line, id)
      if rank > 0 and not line:is_empty() then
        local lines = require('middleware/limits/lines')
        lines.drop_reservation(line, rank)
        lines.advance_soon(line)
      end
    end
    return { commit = commit }
  end

  -- A step for `job.hold`. Room may have come free since the refusal, with nobody left to notice, so it looks again.
  function limit.hold(job, name, rank, ...)
    local line, lines = limit.line(name, ...), require('middleware/limits/lines')
    lines.open(line)
    require('middleware/holds/holds').add(job, policy.kind, name, rank > 0 and rank or nil)
    lines.advance_soon(line)
  end

  return limit
end
