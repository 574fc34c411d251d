-- The steps that claim, renew and free deduplication cookies. A cookie is a key that always expires, holding JSON:
--   jid      its owner, the only job that may change or free it
--   ttl      for how many seconds it lives while the owner waits in a queue
--   wal      the newest WAL location of the owner and its dropped duplicates; absent if any of them is unknown
--   keeper   the key that has the owner, while that is an in-flight record or a hold
--   running  set while the keeper is an in-flight record
--   again    the payload of a duplicate that was dropped while the owner ran, to be enqueued when it has ended
--
-- A cookie with a keeper is pinned: it lives for a day, so that neither a blocked event loop nor a million held jobs
-- depend on frequent renewal. Whatever takes the job out of its keeper unpins the cookie in the same script.
--
-- In the steps' arguments, `wal` is '' for an unknown location.
local payloads = require('redis/payloads')
local queues = require('redis/queues')

local PREFIX = 'pillion:duplicate:'
local PIN_SECONDS = 24 * 3600

local cookies = {}

local function read(key)
  local json = redis.call('GET', key)
  return json and cjson.decode(json)
end

local function write(key, cookie, delay_seconds)
  local seconds = cookie.ttl + (cookie.keeper and PIN_SECONDS or delay_seconds or 0)
  redis.call('SET', key, cjson.encode(cookie), 'PX', string.format('%d', math.ceil(seconds * 1000)))
end

local function owned(key, jid)
  local cookie = read(key)
  return cookie and cookie.jid == jid and cookie
end

local function new_cookie(jid, ttl, wal)
  return { jid = jid, ttl = ttl, wal = wal ~= '' and wal or nil }
end

local function unpin(key, cookie)
  cookie.keeper, cookie.running = nil, nil
  write(key, cookie)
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
  local cookie = read(key)
  -- A keeper that was deleted by hand took the owner with it.
  if not cookie or cookie.keeper and redis.call('EXISTS', cookie.keeper) == 0 then
    return { commit = function() write(key, new_cookie(jid, ttl, wal), delay_seconds) end }
  end

  local is_duplicate, advanced = cookie.jid ~= jid, newest(cookie.wal, wal)
  local runs_again = is_duplicate and cookie.running and reruns == 1
  if runs_again or advanced ~= cookie.wal then
    cookie.wal, cookie.again = advanced, runs_again and job.payload() or cookie.again
    redis.call('SET', key, cjson.encode(cookie), 'KEEPTTL')
  end
  if is_duplicate then return { stop = true, result = cookie.jid } end
end

-- At admission, for until_executing. The result is the cookie's WAL location.
function cookies.start_and_free(_, key, jid)
  local cookie = owned(key, jid)
  if cookie then return { result = cookie.wal, commit = function() redis.call('DEL', key) end } end
end

-- At admission, for until_executed. A cookie that has expired is taken again. The result is its WAL location.
function cookies.start_and_pin(job, key, jid, ttl)
  local cookie = read(key) or new_cookie(jid, ttl, '')
  if cookie.jid ~= jid then return nil end
  -- This run does the work of every duplicate so far.
  cookie.keeper, cookie.running, cookie.again = job.claimed_in, true, nil
  return { result = cookie.wal, commit = function() write(key, cookie) end }
end

-- At an acknowledgement, for a job that will not run again.
function cookies.free(_, key, jid)
  local cookie = owned(key, jid)
  if not cookie then return end
  redis.call('DEL', key)
  if not cookie.again then return end
  local payload = cookie.again:sub(1, -2) .. ',"rescheduled_once":true}'
  local fields = cjson.decode(payload)
  queues.push_back(fields.queue, payloads.stamp(payload, fields))
  write(key, new_cookie(fields.jid, cookie.ttl, cookie.wal))
end

-- Undoes start_and_pin, however the claim ends.
function cookies.end_run(job, key, jid)
  if not job.is_stored then return cookies.free(job, key, jid) end
  local cookie = owned(key, jid)
  if cookie and cookie.running then unpin(key, cookie) end
end

-- At an acknowledgement, for a job that will run later. If `ttl` is above 0, a missing cookie is taken again.
function cookies.extend(job, key, jid, delay_seconds, ttl, wal)
  local cookie = read(key) or ttl > 0 and new_cookie(jid, ttl, wal)
  if not cookie or cookie.jid ~= jid then return end
  cookie.keeper, cookie.running = job.held_in, nil
  write(key, cookie, delay_seconds)
end

-- Starts a pinned cookie's day afresh.
function cookies.renew(key, jid)
  local cookie = owned(key, jid)
  if cookie and cookie.keeper then write(key, cookie) end
end

-- The key and the jid in a payload, if it has a cookie. Any other payload costs one search and no decoding.
function cookies.named_in(payload)
  local fields = payload:find(PREFIX, 1, true) and payloads.read(payload)
  local key = fields and fields.idempotency_key
  if type(key) == 'string' and key:sub(1, #PREFIX) == PREFIX then return key, fields.jid end
end

-- For a job that goes from a hold to its queue.
function cookies.released(payload)
  local key, jid = cookies.named_in(payload)
  local cookie = key and owned(key, jid)
  if cookie then unpin(key, cookie) end
end

-- For a job that is deleted or killed where it waits.
function cookies.removed(payload)
  local key, jid = cookies.named_in(payload)
  if key and owned(key, jid) then redis.call('DEL', key) end
end

return cookies
