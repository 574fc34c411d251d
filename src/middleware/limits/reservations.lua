-- Finds released jobs that will not arrive. `pillion:stuck:<kind>:<name>` has the rank of the line's oldest
-- reservation, and its time to live tells for how long that has been so.
local entries = require('middleware/holds/entries')
local lines = require('middleware/limits/lines')
local queues = require('redis/queues')

-- A job is out of its queue for a moment before it is admitted.
local MISSING_MS = 900
-- Its queue may be paused or unserved while the limit's other jobs use another.
local QUEUED_MS = 30000
local MARK_MS = 600000
local MAX_CHECKS = 20

local reservations = {}

local function stuck_for(line, oldest)
  local key = 'pillion:stuck:' .. line.id
  if tonumber(redis.call('GET', key)) == oldest.rank then return MARK_MS - redis.call('PTTL', key) end
  redis.call('SET', key, oldest.rank, 'PX', MARK_MS)
  return 0
end

-- While any released job leads the queue, this one may stand behind thousands of them, too far back to look for.
local function may_be_queued(entry)
  local first = redis.pcall('LINDEX', queues.key(entry.queue), -1)
  return type(first) == 'string' and (first:find(lines.TICKET, 1, true) or lines.find_in_queue(entry))
end

-- Whether the first or the last held job goes to another queue. In the same queue they could only pass this one.
local function blocks_another_queue(line, entry)
  for _, position in ipairs({ 0, -1 }) do
    local member = redis.call('ZRANGE', line.held, position, position)[1]
    if member and entries.from_member(member).queue ~= entry.queue then return true end
  end
end

function reservations.drop_stale(line)
  local oldest = lines.reservation(line, 0)
  local stuck_ms = oldest and stuck_for(line, oldest) or 0
  if stuck_ms < MISSING_MS then return end
  if stuck_ms >= QUEUED_MS and blocks_another_queue(line, oldest) then return redis.call('DEL', line.released) end
  for _ = 1, MAX_CHECKS do
    if not oldest or may_be_queued(oldest) then return end
    lines.drop_reservation(line, oldest.rank)
    oldest = lines.reservation(line, 0)
  end
  -- So many are gone that the queue must have been cleared.
  redis.call('DEL', line.released)
end

return reservations
