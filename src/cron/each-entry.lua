-- Calls one function of entries.lua for each of many entries.
--
-- ARGV[1]   the function's name
-- ARGV[2]   JSON: for each entry, the list of arguments
-- Returns   the results, in order
local entries = require('cron/entries')
local memory = require('redis/memory')

-- A process registers its entries as it starts, and a full Redis needs processes to drain it.
memory.allow_moves()
local results = {}
for position, arguments in ipairs(cjson.decode(ARGV[2])) do
  results[position] = entries[ARGV[1]](unpack(arguments))
end
return results
