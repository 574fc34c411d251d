-- When the next job in each of some queues was enqueued.
--
-- ARGV     the queues' keys
-- Returns  each time as text, or '' where there is none. The list ends early once enough bytes have been read.
local payloads = require('redis/payloads')

local MAX_BYTES, MAX_DECODED_BYTES, TAIL_BYTES = 5e6, 1e6, 4096

local function enqueued_at(entry)
  -- Too large to decode here. Every client writes the time after the arguments.
  if #entry > MAX_DECODED_BYTES then return entry:sub(-TAIL_BYTES):match('^.*"enqueued_at": ?([%d.]+)') end
  local time = (payloads.read(entry) or {}).enqueued_at
  return type(time) == 'number' and string.format('%.3f', time)
end

local times, bytes = {}, 0
for i, key in ipairs(ARGV) do
  local entry = redis.pcall('LINDEX', key, -1)
  if type(entry) ~= 'string' then entry = '' end
  times[i], bytes = enqueued_at(entry) or '', bytes + #entry
  if bytes > MAX_BYTES then break end
end
return times
