-- What a hold stores. An entry is { payload, queue, rank }, and `stored` is its form in Redis.
--
-- A list has plain payloads, so that Ruby can add to it. A sorted set has "<rank> <length of queue> <queue><payload>",
-- scored by the rank, which keeps equal payloads apart. A rank is a time in microseconds by Redis's clock.
local payloads = require('redis/payloads')

local entries = {}

function entries.encode(entry)
  return string.format('%.0f %d ', entry.rank, #entry.queue) .. entry.queue .. entry.payload
end

function entries.from_member(member)
  local rank, length, start = member:match('^(%d+) (%d+) ()')
  local queue, payload = member:sub(start, start + length - 1), member:sub(start + length)
  return { stored = member, rank = tonumber(rank), queue = queue, payload = payload }
end

-- The entry also has the payload's `fields`. If those cannot be read it has no queue either.
function entries.from_payload(payload)
  local fields = payloads.read(payload)
  return { stored = payload, payload = payload, fields = fields, queue = fields and payloads.queue_of(fields) }
end

return entries
