-- The steps that claim, renew and free deduplication cookies, which cookie.lua describes.
--
-- A cookie with a keeper is pinned: it lives for a day, so that neither a blocked event loop nor a million held jobs
-- depend on frequent renewal. Whatever takes the job out of its keeper unpins the cookie in the same script.
--
-- In the steps' arguments, `wal` is '' for an unknown location.
local cookie = require('middleware/duplicate-jobs/cookie')

local PREFIX = 'pillion:duplicate:'
local PIN_SECONDS = 24 * 3600

local cookies = {}

local function new_state(ttl, wal)
  return { ttl = ttl, wal = wal ~= '' and wal or nil }
end

-- With a `hold` the cookie is pinned to that, and with none it is not pinned.
local function set_waiting(key, jid, state, delay_seconds, hold)
  state.keeper, state.running = hold, nil
  cookie.write(key, jid, state)
  cookie.expire(key, state.ttl + (hold and PIN_SECONDS or delay_seconds))
end

local function newest(one, other)
  if not one or other == '' then return nil end
  local function halves(location)
    local high, low = location:match('^(%x+)/(%x+)$')
    return tonumber(high, 16), tonumber(low, 16)
  end
  local one_high, one_low = halves(one)
  local other_high, other_low = halves(other)
  return (one_high > other_high or one_high == other_high and one_low > other_low) and one or other
end

-- At a push. Refuses a duplicate, with the owner's jid as the result. `reruns` is 1 for rescheduleOnce.
function cookies.claim(job, key, jid, ttl, delay_seconds, wal, reruns)
  local owner, state = cookie.read(key)
  -- A keeper that was deleted by hand took the owner with it.
  if not owner or state.keeper and redis.call('EXISTS', state.keeper) == 0 then
    local function commit()
      if owner then redis.call('DEL', key) end
      set_waiting(key, jid, new_state(ttl, wal), delay_seconds)
    end
    return { commit = commit }
  end

  local is_rerun = owner ~= jid and state.running and reruns == 1
  if state.wal or is_rerun then
    state.wal, state.again = newest(state.wal, wal), is_rerun and job.payload() or state.again
    cookie.write(key, owner, state)
  end
  if owner ~= jid then return { stop = true, result = owner } end
end

-- `wants_wal` is 1 for a job that may read a replica. No other job needs its cookie read.
local function wal_for(key, jid, wants_wal)
  local state = wants_wal == 1 and cookie.read_own(key, jid)
  return state and state.wal or nil
end

-- At admission, for until_executing. The result is the cookie's WAL location.
function cookies.start_and_free(_, key, jid, wants_wal)
  return { result = wal_for(key, jid, wants_wal), commit = function() cookie.delete(key, jid) end }
end

-- Neighbouring jobs nearly always have the same.
local last = {}
local function running_state(keeper, ttl, wal)
  if last.keeper ~= keeper or last.ttl ~= ttl or last.wal ~= wal then
    last = { ttl = ttl, wal = wal, keeper = keeper, running = true }
    last.json = cjson.encode(last)
  end
  return last.json
end

-- At admission, for until_executed. A cookie that has expired is taken again. The result is its WAL location.
function cookies.start_and_pin(job, key, jid, wants_wal, ttl)
  local wal = wal_for(key, jid, wants_wal)
  local function commit()
    -- It drops `again`: this run does the work of every duplicate so far.
    if cookie.take(key, jid, running_state(job.claimed_in, ttl, wal)) then cookie.expire(key, ttl + PIN_SECONDS) end
  end
  return { result = wal, commit = commit }
end

-- At an acknowledgement, for a job that will not run again.
function cookies.free(_, key, jid)
  local state = cookie.delete(key, jid)
  if not state then return end
  local payload = state.again:sub(1, -2) .. ',"rescheduled_once":true}'
  local fields = cjson.decode(payload)
  require('redis/queues').push_back(fields.queue, require('redis/payloads').stamp(payload, fields))
  set_waiting(key, fields.jid, new_state(state.ttl, state.wal), 0)
end

-- Undoes start_and_pin, however the claim ends.
function cookies.end_run(job, key, jid)
  if not job.is_stored then return cookies.free(job, key, jid) end
  local state = cookie.read_own(key, jid)
  if state and state.running then set_waiting(key, jid, state, 0) end
end

-- At an acknowledgement, for a job that will run later. If `new_ttl` is above 0, a missing cookie is taken again.
function cookies.extend(job, key, jid, delay_seconds, new_ttl, wal)
  local owner, state = cookie.read(key)
  if not owner and new_ttl > 0 then owner, state = jid, new_state(new_ttl, wal) end
  if owner == jid then set_waiting(key, jid, state, delay_seconds, job.held_in) end
end

-- Starts a pinned cookie's day afresh.
function cookies.renew(key, jid)
  local state = cookie.read_own(key, jid)
  if state and state.keeper then cookie.expire(key, state.ttl + PIN_SECONDS) end
end

-- The key and the jid in a payload, if it has a cookie. Any other payload costs one search and no decoding.
local function named_in(payload)
  local fields = payload:find(PREFIX, 1, true) and require('redis/payloads').read(payload)
  local key = fields and fields.idempotency_key
  if type(key) == 'string' and key:sub(1, #PREFIX) == PREFIX then return key, fields.jid end
end

-- For a job that goes from a hold to its queue.
function cookies.released(payload)
  local key, jid = named_in(payload)
  local state = key and cookie.read_own(key, jid)
  if state then set_waiting(key, jid, state, 0) end
end

-- For a job that is deleted or killed where it waits.
function cookies.removed(payload)
  local key, jid = named_in(payload)
  if key and cookie.read_own(key, jid) then redis.call('DEL', key) end
end

return cookies
