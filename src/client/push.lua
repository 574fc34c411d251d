-- Adds a batch of jobs to their queues or to the schedule, at most once however often it is sent.
--
-- ARGV[1]   the key of the lane's receipt, which holds the number of its last batch and the reply to that
-- ARGV[2]   this batch's number
-- ARGV[3]   the plan, as JSON: a list of groups { queue, size, at = due times, steps = lists by job position }.
--           The usual batch, one group with neither times nor steps, has "=" and its queue instead.
-- ARGV[4..] the payloads, group after group
-- Returns   JSON: by group position, { error } or { verdicts = by job position }. Only exceptions are listed.
local queues = require('redis/queues')

local receipt_key, sequence, plan = ARGV[1], ARGV[2], ARGV[3]

-- Written first, so that if Redis is full or read-only, it refuses before anything has changed.
local receipt = redis.call('SET', receipt_key, sequence .. ':{}', 'EX', '300', 'GET')
if receipt then
  local last_sequence, last_reply = receipt:match('^(%d+):(.*)$')
  -- An earlier number is a copy that was delayed on the network. Nobody waits for its reply.
  if tonumber(sequence) <= tonumber(last_sequence) then
    redis.call('SET', receipt_key, receipt, 'KEEPTTL')
    return last_reply
  end
end

-- Modules are loaded only where they are needed, because that is a large part of a single push.
local function push(group, ...)
  if group.at or group.steps then return require('client/push-each')(group, { ... }) end
  queues.push_back(group.queue, ...)
end

local groups = plan:sub(1, 1) == '=' and { { queue = plan:sub(2), size = #ARGV - 3 } } or cjson.decode(plan)
local exceptions, offset = {}, 3
for position, group in ipairs(groups) do
  local ok, outcome = pcall(push, group, unpack(ARGV, offset + 1, offset + group.size))
  offset = offset + group.size
  if outcome then
    exceptions[tostring(position)] = ok and { verdicts = outcome } or { error = require('redis/steps').message(outcome) }
  end
end
if not next(exceptions) then return '{}' end

local reply = cjson.encode(exceptions)
redis.call('SET', receipt_key, sequence .. ':' .. reply, 'KEEPTTL')
return reply
