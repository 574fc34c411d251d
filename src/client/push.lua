-- Adds a batch of jobs to their queues or to the schedule, at most once however often it is sent.
--
-- ARGV[1]   the key of the lane's receipt, which holds the number of its last batch and the reply to that
-- ARGV[2]   this batch's number
-- ARGV[3]   the plan, as JSON: a list of groups { queue, size, at = due times, steps = lists by job position }.
--           The usual batch, one group with neither times nor steps, has "=" and its queue instead.
-- ARGV[4..] the payloads, group after group
-- Returns   JSON: by group position, { error } or { verdicts = by job position }. Only exceptions are listed.
local queues = require('redis/queues')
local steps = require('redis/steps')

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

local function expect_type(key, expected)
  local found = redis.call('TYPE', key).ok
  if found ~= expected and found ~= 'none' then
    error('WRONGTYPE the key ' .. key .. ' holds a ' .. found .. ', not a ' .. expected, 0)
  end
end

local function push(group, offset)
  if not group.at and not group.steps then
    queues.push_back(group.queue, unpack(ARGV, offset + 1, offset + group.size))
    return nil
  end

  -- Checked first: a step must not claim something for a job that then cannot be stored.
  if group.at then expect_type('schedule', 'zset') else expect_type(queues.key(group.queue), 'list') end
  local values, verdicts = {}, nil
  for position = 1, group.size do
    local payload = ARGV[offset + position]
    local list = group.steps and group.steps[tostring(position)]
    local verdict = list and steps.decide({ queue = group.queue, payload = function() return payload end }, list)
    if verdict then
      verdicts = verdicts or {}
      verdicts[tostring(position)] = verdict
    end
    if not (verdict and verdict.stop) then
      if group.at then values[#values + 1] = group.at[position] end
      values[#values + 1] = payload
    end
  end
  if #values == 0 then return verdicts end
  if group.at then redis.call('ZADD', 'schedule', unpack(values)) else queues.push_back(group.queue, unpack(values)) end
  return verdicts
end

local groups = plan:sub(1, 1) == '=' and { { queue = plan:sub(2), size = #ARGV - 3 } } or cjson.decode(plan)
local exceptions, offset = {}, 3
for position, group in ipairs(groups) do
  local ok, outcome = pcall(push, group, offset)
  if outcome then exceptions[tostring(position)] = ok and { verdicts = outcome } or { error = steps.message(outcome) } end
  offset = offset + group.size
end
if not next(exceptions) then return '{}' end

local reply = cjson.encode(exceptions)
redis.call('SET', receipt_key, sequence .. ':' .. reply, 'KEEPTTL')
return reply
