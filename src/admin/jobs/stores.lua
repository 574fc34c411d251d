-- Reads queues, maintenance buffers and sorted sets alike. A store is { key, shape }, and a position counts from its
-- head, where the next job to leave stands.
local stores = {}

local BLOCK_BYTES, MAX_BLOCK = 250000, 500

-- A key of the wrong type counts as empty, so that it does not end a search of many places.
function stores.size(store)
  local size = redis.pcall(store.shape == 'set' and 'ZCARD' or 'LLEN', store.key)
  if type(size) == 'table' and not size.err:find('WRONGTYPE') then error(size) end
  return tonumber(size) or 0
end

-- The index that list commands take for a position.
function stores.index(store, position)
  return store.shape == 'queue' and -1 - position or position
end

-- Calls visit(entry, position) from `from` to `to`, in either direction, until it returns true. Redis cannot tell an
-- entry's size without handing it over, so blocks start small and grow only while the entries are small too.
function stores.each(store, from, to, step, visit)
  local block, command = 1, store.shape == 'set' and 'ZRANGE' or 'LRANGE'
  while (to - from) * step >= 0 do
    local count = math.min(block, (to - from) * step + 1)
    local first, last = stores.index(store, from), stores.index(store, from + (count - 1) * step)
    local entries, bytes = redis.call(command, store.key, math.min(first, last), math.max(first, last)), 0
    for i = 1, count do
      local entry = entries[first <= last and i or count + 1 - i]
      if visit(entry, from + (i - 1) * step) then return end
      bytes = bytes + #entry
    end
    from, block = from + count * step, math.max(1, math.min(block * 4, MAX_BLOCK, math.floor(count * BLOCK_BYTES / (bytes + 1))))
  end
end

-- The first position and the length of the stretch in which an entry must be: all of a list, or one score of a set.
function stores.stretch(store, score)
  if store.shape ~= 'set' then return 0, stores.size(store) end
  return redis.call('ZCOUNT', store.key, '-inf', '(' .. score), redis.call('ZCOUNT', store.key, score, score)
end

return stores
