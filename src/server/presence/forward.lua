-- Moves jobs from the front of one queue to the back of others. One that has left is passed over.
--
-- ARGV[1]   the queue
-- ARGV[2]   how far from its front the jobs can be
-- ARGV[3..] three for each job, oldest first: its entry, its new queue and its new payload
-- Returns   how many it moved
local memory = require('redis/memory')
local queues = require('redis/queues')

local key, moved = queues.key(ARGV[1]), 0

memory.allow_moves()
for i = 3, #ARGV, 3 do
  if redis.call('LPOS', key, ARGV[i], 'RANK', -1, 'MAXLEN', ARGV[2]) then
    -- Written before the entry is removed, so that a failure in between loses nothing.
    queues.push_back(ARGV[i + 1], ARGV[i + 2])
    moved = moved + redis.call('LREM', key, -1, ARGV[i])
  end
end
return moved
