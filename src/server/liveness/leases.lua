-- A lease is a process's right to its claims. `leases.ALL` scores each by when it is next due to be looked at.
-- Its hash has: identity, grace (ms), sequence (of its last exchange), and when they apply
--   doubted    it has missed its beats, and its grace is running
--   reclaimed  it is presumed dead, and can never be renewed
--   stopping   it was told to stop, so its death counts against no job
--   refused    the last exchange in which an admission was refused
--   alone      the claim that it ran with no other beside it
local leases = { ALL = 'pillion:leases' }

function leases.key(lease)
  return 'pillion:lease:' .. lease
end

-- An admission step.
function leases.mark_alone(job)
  redis.call('HSET', leases.key(job.lease), 'alone', job.claim)
end

return leases
