-- Deletes or rewrites held jobs. One that has left the hold meanwhile is passed over.
--
-- ARGV[1]   the hold's kind
-- ARGV[2]   its name
-- ARGV[3..] four for each job: its position when it was read, its stored form, and its new queue and payload, which are
--           empty to delete it
-- Returns   for each job, 1 if it was changed and 0 if it was gone
local cookies = require('middleware/duplicate-jobs/cookies')
local entries = require('middleware/holds/entries')
local holds = require('middleware/holds/holds')
local memory = require('redis/memory')

local DELETED = '\0deleted'
local kind, name = ARGV[1], ARGV[2]
local key = holds.key(kind, name)
local shift, marked, last_marked = 0, 0, 0

local function change_in_list(position, stored, _, payload)
  local index = position + shift
  if index < 0 or redis.call('LINDEX', key, index) ~= stored then
    -- Jobs only ever move towards the head, and their neighbours with them.
    index = redis.call('LPOS', key, stored, 'MAXLEN', position + 1)
    if not index then return 0 end
    shift = index - position
  end
  redis.call('LSET', key, index, payload == '' and DELETED or payload)
  if payload == '' then
    marked, last_marked = marked + 1, index
    cookies.removed(stored)
  end
  return 1
end

local function change_in_set(_, stored, queue, payload)
  if redis.call('ZREM', key, stored) == 0 then return 0 end
  if payload == '' then
    cookies.removed(entries.from_member(stored).payload)
  else
    holds.add({ queue = queue, payload = function() return payload end }, kind, name, entries.from_member(stored).rank)
  end
  return 1
end

memory.allow_moves()
local change, changed = holds.is_list(kind) and change_in_list or change_in_set, {}
for i = 3, #ARGV, 4 do changed[#changed + 1] = change(tonumber(ARGV[i]), unpack(ARGV, i + 1, i + 3)) end
if marked > 0 then
  local is_near_head = last_marked < holds.size(kind, name) / 2
  redis.call('LREM', key, is_near_head and marked or -marked, DELETED)
end
holds.tidy(kind, name)
return changed
