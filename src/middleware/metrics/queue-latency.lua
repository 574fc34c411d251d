-- Finds the jobs that have been longest in some queues. It writes nothing.
--
-- ARGV     the queues' keys
-- Returns  for each queue, as text, the enqueue times among which the earliest is, or false if the key is not a list.
--          The time is '' where a job has none. The list ends early once enough has been read.
local lines = require('middleware/limits/lines')
local payloads = require('redis/payloads')

local MAX_DECODED_BYTES, TAIL_BYTES = 1e6, 4096
-- Work is counted in bytes read, plus a share for each job. MAX_WORK takes about 2 ms.
local MAX_WORK, MAX_STEPWISE_WORK, WORK_PER_JOB = 300000, 150000, 1000
local work = 0

local function enqueued_at(entry)
  -- Too large to decode here. Every client writes the time after the arguments.
  if #entry > MAX_DECODED_BYTES then return entry:sub(-TAIL_BYTES):match('^.*"enqueued_at": ?([%d.]+)') end
  local fields = payloads.read(entry) or {}
  local time = fields.enqueued_at or fields.created_at
  return type(time) == 'number' and string.format('%.3f', time)
end

-- Limits release jobs to the front, newly stamped, so this reads on to the first job that no limit released.
-- There can be thousands before it: after the first hundred or so, it doubles its stride and then bisects.
local function times_in(key)
  local size = tonumber(redis.pcall('LLEN', key))
  if not size then return false end
  local times, stepwise_until = {}, work + MAX_STEPWISE_WORK
  local released, beyond = 0, size + 1
  while beyond - released > 1 do
    local stride = work < stepwise_until and 1 or math.min(released, math.floor((beyond - released) / 2))
    local position = released + stride
    local entry = redis.call('LINDEX', key, -position)
    times[#times + 1], work = enqueued_at(entry) or '', work + WORK_PER_JOB + #entry
    if entry:find(lines.TICKET, 1, true) then released = position else beyond = position end
  end
  return times
end

local reply = {}
for i, key in ipairs(ARGV) do
  reply[i] = times_in(key)
  if work > MAX_WORK then break end
end
return reply
