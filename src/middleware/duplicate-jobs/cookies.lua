-- The steps that claim, renew and free deduplication cookies. A cookie is a hash that always expires:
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
local PREFIX = 'pillion:duplicate:'
local PIN_SECONDS = 24 * 3600

local cookies = {}

local function read(key, ...)
  return unpack(redis.call('HMGET', key, ...))
end

local function expire(key, ttl, extra_seconds)
  redis.call('PEXPIRE', key, string.format('%d', math.ceil((ttl + extra_seconds) * 1000)))
end

local function create(key, jid, ttl, wal, delay_seconds)
  redis.call('HSET', key, 'jid', jid, 'ttl', ttl)
  expire(key, ttl, delay_seconds)
  if wal ~= '' then redis.call('HSET', key, 'wal', wal) end
end

local function unpin(key, ttl, delay_seconds)
  redis.call('HDEL', key, 'keeper', 'running')
  expire(key, ttl, delay_seconds)
end

local function newest(one, other)
  if other == '' then return nil end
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
  local owner, known_wal, keeper, running = read(key, 'jid', 'wal', 'keeper', 'running')
  -- A keeper that was deleted by hand took the owner with it.
  if not owner or keeper and redis.call('EXISTS', keeper) == 0 then
    local function commit()
      if owner then redis.call('DEL', key) end
      create(key, jid, ttl, wal, delay_seconds)
    end
    return { commit = commit }
  end

  if known_wal then
    local advanced = newest(known_wal, wal)
    if advanced then redis.call('HSET', key, 'wal', advanced) else redis.call('HDEL', key, 'wal') end
  end
  if owner == jid then return nil end
  if running and reruns == 1 then redis.call('HSET', key, 'again', job.payload()) end
  return { stop = true, result = owner }
end

-- At admission, for until_executing. The result is the cookie's WAL location.
function cookies.start_and_free(_, key, jid)
  local owner, wal = read(key, 'jid', 'wal')
  if owner == jid then return { result = wal, commit = function() redis.call('DEL', key) end } end
end

-- At admission, for until_executed. A cookie that has expired is taken again. The result is its WAL location.
function cookies.start_and_pin(job, key, jid, ttl)
  local owner, wal, again = read(key, 'jid', 'wal', 'again')
  if owner and owner ~= jid then return nil end
  local function commit()
    if not owner then create(key, jid, ttl, '', 0) end
    -- This run does the work of every duplicate so far.
    if again then redis.call('HDEL', key, 'again') end
    redis.call('HSET', key, 'keeper', job.claimed_in, 'running', '1')
    expire(key, ttl, PIN_SECONDS)
  end
  return { result = wal, commit = commit }
end

-- At an acknowledgement, for a job that will not run again.
function cookies.free(_, key, jid)
  local owner, again = read(key, 'jid', 'again')
  if owner ~= jid then return end
  if not again then return redis.call('DEL', key) end
  local ttl, wal = read(key, 'ttl', 'wal')
  redis.call('DEL', key)
  local payload = again:sub(1, -2) .. ',"rescheduled_once":true}'
  local fields = cjson.decode(payload)
  require('redis/queues').push_back(fields.queue, require('redis/payloads').stamp(payload, fields))
  create(key, fields.jid, ttl, wal or '', 0)
end

-- Undoes start_and_pin, however the claim ends.
function cookies.end_run(job, key, jid)
  if not job.is_stored then return cookies.free(job, key, jid) end
  local owner, ttl, running = read(key, 'jid', 'ttl', 'running')
  if owner == jid and running then unpin(key, ttl, 0) end
end

-- At an acknowledgement, for a job that will run later. If `new_ttl` is above 0, a missing cookie is taken again.
function cookies.extend(job, key, jid, delay_seconds, new_ttl, wal)
  local owner, ttl = read(key, 'jid', 'ttl')
  if not owner and new_ttl > 0 then
    owner, ttl = jid, new_ttl
    create(key, jid, ttl, wal, 0)
  end
  if owner ~= jid then return end
  unpin(key, ttl, job.held_in and PIN_SECONDS or delay_seconds)
  if job.held_in then redis.call('HSET', key, 'keeper', job.held_in) end
end

-- Starts a pinned cookie's day afresh.
function cookies.renew(key, jid)
  local owner, ttl, keeper = read(key, 'jid', 'ttl', 'keeper')
  if owner == jid and keeper then expire(key, ttl, PIN_SECONDS) end
end

-- The key and the jid in a payload, if it has a cookie. Any other payload costs one search and no decoding.
function cookies.named_in(payload)
  local fields = payload:find(PREFIX, 1, true) and require('redis/payloads').read(payload)
  local key = fields and fields.idempotency_key
  if type(key) == 'string' and key:sub(1, #PREFIX) == PREFIX then return key, fields.jid end
end

-- For a job that goes from a hold to its queue.
function cookies.released(payload)
  local key, jid = cookies.named_in(payload)
  if not key then return end
  local owner, ttl = read(key, 'jid', 'ttl')
  if owner == jid then unpin(key, ttl, 0) end
end

-- For a job that is deleted or killed where it waits.
function cookies.removed(payload)
  local key, jid = cookies.named_in(payload)
  if key and read(key, 'jid') == jid then redis.call('DEL', key) end
end

return cookies
