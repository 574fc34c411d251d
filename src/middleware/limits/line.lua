-- What a script knows of one limit's line. It is all that a job needs to load while nobody waits; lines.lua has the rest.
local hold_key = require('middleware/holds/key')

local known = {}

local function is_empty(line)
  if line.empty == nil then line.empty = redis.call('EXISTS', line.held, line.released) == 0 end
  return line.empty
end

-- Gives one table for each line and script. Whoever knows the limit's terms sets `policy` and `terms` in it.
return function(kind, name)
  local id = kind .. ':' .. name
  known[id] = known[id] or {
    kind = kind, name = name, id = id, held = hold_key(kind, name), released = 'pillion:released:' .. id,
    owed = 0, is_empty = is_empty,
  }
  return known[id]
end
