local memory = {}

-- At maxmemory Redis refuses a script's first write if it could grow, and lets a script that has written carry on.
-- Scripts that only move jobs begin with a write that frees nothing, or a full Redis could never be drained.
function memory.allow_moves()
  redis.call('DEL', 'pillion:nothing')
end

return memory
