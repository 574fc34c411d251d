-- What a hold stores. An entry is { payload, queue, rank }, and `stored` is its form in Redis.
--
-- A list has plain payloads, so that Ruby can add to it. A sorted set has "<rank> <length of queue> <queue><payload>",
-- scored by the rank, which keeps equal payloads apart. A rank is a time in microseconds by Redis's clock.
local clock = require('redis/clock')
local payloads = require('redis/payloads')

local entries = {}

function entries.encode(entry)
  local queue = entry.queue or ''
  return string.format('%.0f %d ', entry.rank, #queue) .. queue .. entry.payload
end

-- The entry also has the payload's `fields`. If those cannot be read it has no queue either.
function entries.from_payload(payload)
  local fields = payloads.read(payload)
  return { stored = payload, payload = payload, fields = fields, queue = fields and payloads.queue_of(fields) }
end

-- A member that names no queue was not put there by Pillion. It is read as a plain payload, and marked `is_stray`.
function entries.from_member(member)
  local rank, length, start = member:match('^(%d+) (%d+) ()')
  rank, length = tonumber(rank), tonumber(length)
  local has_head = rank and rank < 2 ^ 53 and start + length <= #member + 1
  if has_head and length > 0 then
    local queue, payload = member:sub(start, start + length - 1), member:sub(start + length)
    return { stored = member, rank = rank, queue = queue, payload = payload }
  end
  local entry = entries.from_payload(has_head and member:sub(start) or member)
  entry.stored, entry.rank, entry.is_stray = member, math.floor(clock.seconds * 1e6), true
  return entry
end

return entries
