-- Ends claims from outside their lease's exchange: for a dead process, or one whose event loop has stalled.
--
-- ARGV[1]  the lease
-- ARGV[2]  JSON: runs of acknowledgements, as claims.lua takes them
-- Returns  JSON: { problems }, or {} if there were none
local claims = require('server/fetching/claims')
local memory = require('redis/memory')

memory.allow_moves()
local problems = claims.acknowledge(ARGV[1], cjson.decode(ARGV[2]))
return cjson.encode({ problems = problems[1] and problems })
