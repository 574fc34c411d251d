-- Sidekiq's queues: lists that are pushed to on the left and taken from on the right.
local queues = {}
local listed = {}

function queues.key(name)
  return 'queue:' .. name
end

local function push(command, name, ...)
  if not listed[name] then
    -- Only Sidekiq's UI reads this set, so trouble with it must not hold up a job.
    redis.pcall('SADD', 'queues', name)
    listed[name] = true
  end
  redis.call(command, queues.key(name), ...)
end

-- The payloads will be taken in the order given, after all that are there.
function queues.push_back(name, ...)
  push('LPUSH', name, ...)
end

-- The last payload given will be the next to be taken.
function queues.push_front(name, ...)
  push('RPUSH', name, ...)
end

return queues
