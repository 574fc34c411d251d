-- Records when maintenance began for each organization, and when each worker last ran with none.
--
-- ARGV[1]  JSON: { listed, unlisted, workers }, the ids that are on the gate, those that have left it, and workers' names
local clock = require('redis/clock')

local SINCE, WORKERS = 'pillion:maintenance:since', 'pillion:maintenance:unattributed'
local TTL_SECONDS = 24 * 60 * 60
local news = cjson.decode(ARGV[1])
-- Redis would print the number again for each command.
local now = string.format('%d', clock.ms)

for _, id in ipairs(news.listed) do redis.call('HSETNX', SINCE, id, now) end
for _, id in ipairs(news.unlisted) do redis.call('HDEL', SINCE, id) end
for _, worker in ipairs(news.workers) do redis.call('ZADD', WORKERS, now, worker) end
if redis.call('EXPIRE', SINCE, TTL_SECONDS) == 1 then
  redis.call('EXPIRE', WORKERS, TTL_SECONDS)
else
  redis.call('DEL', WORKERS)
end
