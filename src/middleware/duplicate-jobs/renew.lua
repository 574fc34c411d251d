-- Renews the pinned cookies of running or held jobs.
--
-- ARGV     a cookie's key and its owner's jid, for each job
-- Returns  nothing
local cookies = require('middleware/duplicate-jobs/cookies')

for i = 1, #ARGV, 2 do cookies.renew(ARGV[i], ARGV[i + 1]) end
