-- Pushes a group whose jobs have due times or steps. Returns the verdicts by job position, if there are any.
local queues = require('redis/queues')
local steps = require('redis/steps')

local function expect_type(key, expected)
  local found = redis.call('TYPE', key).ok
  if found ~= expected and found ~= 'none' then
    error('WRONGTYPE the key ' .. key .. ' holds a ' .. found .. ', not a ' .. expected, 0)
  end
end

return function(group, payloads)
  -- Checked first: a step must not claim something for a job that then cannot be stored.
  if group.at then expect_type('schedule', 'zset') else expect_type(queues.key(group.queue), 'list') end
  local values, verdicts = {}, nil
  for position, payload in ipairs(payloads) do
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
