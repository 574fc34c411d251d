-- Calls one function of entries.lua for each of many entries.
--
-- ARGV[1]   the function's name
-- ARGV[2]   JSON: for each entry, the list of arguments
-- Returns   the results, in order
local entries = require('cron/entries')

local results = {}
for position, arguments in ipairs(cjson.decode(ARGV[2])) do
  results[position] = entries[ARGV[1]](unpack(arguments))
end
return results
