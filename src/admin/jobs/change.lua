-- Takes entries out of one place, and puts what stands for each somewhere else. One that has left is passed over.
--
-- ARGV[1]   JSON: key, shape, slack (how far an entry can have moved from the head), and `hold` if the place is one
-- ARGV[2..] five for each entry, in order from the head: its position when it was read, its stored form, where it goes
--           ('nowhere', 'dead', 'queue', or 'stay' to be rewritten in its place), its queue, and its new payload
-- Returns   for each entry 1 if it was changed, 0 if it was gone, or an error message. The list ends early once the
--           script has searched long enough: the rest are to be sent again.
local buffers = require('middleware/organization-maintenance-mode/buffers')
local clock = require('redis/clock')
local cookies = require('middleware/duplicate-jobs/cookies')
local entries = require('middleware/holds/entries')
local holds = require('middleware/holds/holds')
local memory = require('redis/memory')
local moves = require('server/fetching/moves')
local queues = require('redis/queues')
local steps = require('redis/steps')
local stores = require('admin/jobs/stores')

local MAX_SEARCHED = 1e6
-- LREM is linear, so entries are overwritten with this, and one LREM takes them all out.
local REMOVED = string.format('\0removed %.0f', clock.ms)
local store = cjson.decode(ARGV[1])
local size = stores.size(store)
local shift, searched, removed, last_removed = 0, 0, 0, 0

-- Neighbours move together, so one search finds them all.
local function locate(position, stored)
  local guess = position + shift
  if guess >= 0 and redis.call('LINDEX', store.key, stores.index(store, guess)) == stored then return guess end
  local reach, is_queue = position + store.slack, store.shape == 'queue'
  local index = redis.call('LPOS', store.key, stored, 'RANK', is_queue and -1 or 1, 'MAXLEN', reach)
  local found = index and (is_queue and size - 1 - index or index)
  searched = searched + (found or math.min(reach, size))
  if found then shift = found - position end
  return found
end

-- Written before the entry is removed, so that a failure in between loses nothing.
local function send(destination, queue, payload)
  if destination == 'queue' then queues.push_back(queue, payload) end
  if destination == 'dead' then moves.to_set({ payload = function() return payload end }, 'dead', 0) end
end

local function change_in_list(position, stored, destination, queue, payload)
  position = locate(position, stored)
  if not position then return 0 end
  send(destination, queue, payload)
  if store.shape == 'buffer' then buffers.revoke_lease(store.hold.name) end
  redis.call('LSET', store.key, stores.index(store, position), destination == 'stay' and payload or REMOVED)
  if destination ~= 'stay' then removed, last_removed = removed + 1, math.max(last_removed, position) end
  return 1
end

local function change_in_set(_, stored, destination, queue, payload)
  local score = redis.call('ZSCORE', store.key, stored)
  if not score then return 0 end
  send(destination, queue, payload)
  if destination == 'stay' then
    local member = store.hold and entries.encode({ rank = tonumber(score), queue = queue, payload = payload }) or payload
    if member == stored then return 1 end
    if redis.call('ZADD', store.key, 'NX', score, member) == 0 then return 'An identical entry is there already' end
  end
  redis.call('ZREM', store.key, stored)
  return 1
end

-- Only a job that is enqueued from a set keeps its cookie: one that is moved may be going to Ruby, which frees none.
local function free_cookie(stored, destination)
  if store.shape == 'set' and destination == 'queue' then return end
  cookies.removed(store.hold and store.shape == 'set' and entries.from_member(stored).payload or stored)
end

memory.allow_moves()
local change, outcomes = store.shape == 'set' and change_in_set or change_in_list, {}
for i = 2, #ARGV, 5 do
  local ok, outcome = pcall(change, tonumber(ARGV[i]), unpack(ARGV, i + 1, i + 4))
  outcomes[#outcomes + 1] = ok and outcome or steps.message(outcome)
  if outcome == 1 then pcall(free_cookie, ARGV[i + 1], ARGV[i + 2]) end
  if searched > MAX_SEARCHED then break end
end
if removed > 0 then
  local is_from_left = (last_removed < size / 2) == (store.shape == 'buffer')
  redis.call('LREM', store.key, is_from_left and removed or -removed, REMOVED)
end
if store.hold then holds.tidy(store.hold.kind, store.hold.name) end
return outcomes
