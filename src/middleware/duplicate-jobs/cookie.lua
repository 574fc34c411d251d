-- How a deduplication cookie is stored: as a hash of one field, which always expires.
--
-- The field's name is the jid of the owner, the only job that may change or free the cookie, so that one command can
-- both check the owner and act. Its value is JSON:
--   ttl      for how many seconds the cookie lives while the owner waits in a queue
--   wal      the newest WAL location of the owner and its dropped duplicates; absent if any of them is unknown
--   keeper   the key that has the owner, while that is an in-flight record or a hold
--   running  set while the keeper is an in-flight record
--   again    the payload of a duplicate that was dropped while the owner ran, to be enqueued when it has ended. The
--            name then has "+" in front, so that no command that skips reading can discard it.
local cookie = {}

local function name_of(jid, state)
  return state.again and '+' .. jid or jid
end

-- Gives the owner's jid and the state, if there is a cookie.
function cookie.read(key)
  local name, value = unpack(redis.call('HGETALL', key))
  if not name then return nil end
  local state = cjson.decode(value)
  return state.again and name:sub(2) or name, state
end

-- The state, if the cookie is this job's.
function cookie.read_own(key, jid)
  local owner, state = cookie.read(key)
  return owner == jid and state or nil
end

-- For a cookie that is missing or this job's. Its expiry stays as it is.
function cookie.write(key, jid, state)
  redis.call('HSET', key, name_of(jid, state), cjson.encode(state))
  if state.again then redis.call('HDEL', key, jid) end
end

-- Replaces the state, given as JSON with no `again`, unless the cookie is another job's. Tells whether it did.
function cookie.take(key, jid, value)
  if redis.call('HSET', key, jid, value) == 0 then return true end
  redis.call('HDEL', key, '+' .. jid)
  if redis.call('HLEN', key) == 1 then return true end
  redis.call('HDEL', key, jid)
  return false
end

-- Deletes the cookie if it is this job's. Gives its state only if that had `again`.
function cookie.delete(key, jid)
  if redis.call('HDEL', key, jid) == 1 then return nil end
  local value = redis.call('HGET', key, '+' .. jid)
  if not value then return nil end
  redis.call('DEL', key)
  return cjson.decode(value)
end

function cookie.expire(key, seconds)
  redis.call('PEXPIRE', key, string.format('%d', math.ceil(seconds * 1000)))
end

return cookie
