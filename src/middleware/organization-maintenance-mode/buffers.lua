-- Maintenance buffers: holds that expire when nobody has tended them for 30 days.
local holds = require('middleware/holds/holds')

local TTL_SECONDS = 30 * 24 * 60 * 60

local buffers = { KIND = 'maintenance' }
local renewed = {}

function buffers.key(id)
  return holds.key(buffers.KIND, id)
end

function buffers.lease_key(id)
  return 'pillion:maintenance:lease:' .. id
end

-- For whoever changes jobs inside a buffer: a drain that has read them must read them again.
function buffers.revoke_lease(id)
  redis.call('HDEL', buffers.lease_key(id), 'holder')
end

-- Returns false if there is no such buffer.
function buffers.renew(id)
  return redis.call('EXPIRE', buffers.key(id), TTL_SECONDS) == 1
end

-- The step for `job.hold`.
function buffers.add(job, id)
  holds.add(job, buffers.KIND, id)
  renewed[id] = renewed[id] or buffers.renew(id)
end

return buffers
