-- The steps that store a job whose claim is ending.
local clock = require('redis/clock')
local queues = require('redis/queues')

local moves = {}
local added = 0

function moves.to_front_of_queue(job)
  queues.push_front(job.queue, job.payload())
end

-- Scores differ by a microsecond: to act on one entry, Ruby takes out all that have its score.
function moves.to_set(job, key, delay_seconds)
  added = added + 1
  redis.call('ZADD', key, clock.seconds + delay_seconds + added / 1e6, job.payload())
end

return moves
