-- Advances some of one worker's lines that are due, for all that no finishing job will notice: a raised or removed
-- limit, time that has passed, a released job that was deleted.
--
-- ARGV[1]  JSON: { kind, worker, queue } and either { module, terms }, the worker's limit, or { abandonedMs } from a process
--          that knows of none. That empties the lines which no other process has swept for so long.
--          `queue` is one of the calling process. An entry that cannot be read goes there, and from there to `dead`.
-- Returns  { ms until more are due or -1 if no line is left, error messages... }
local clock = require('redis/clock')
local line_of = require('middleware/limits/line')
local lines = require('middleware/limits/lines')
local memory = require('redis/memory')
local reservations = require('middleware/limits/reservations')
local steps = require('redis/steps')

local MAX_LINES = 50
-- Many lines are each swept less often, so that all of them together cost Redis a few percent of its time.
local MS_PER_LINE = 0.5

local request = cjson.decode(ARGV[1])
local due, grace_ms = lines.due_key(request.kind, request.worker), request.abandonedMs or 0
local reply = { -1 }
lines.fallback_queue = request.queue

local function sweep(name)
  local line = require(request.module).line(name, unpack(request.terms))
  if line.policy.audit then line.policy.audit(line) end
  reservations.drop_stale(line)
  return lines.advance(line)
end

-- To the back of the queue: at the front, each chunk would pass the one before.
local function abandon(name)
  local line = line_of(request.kind, name)
  local outcome = lines.release(line, math.huge)
  if outcome.left == 0 then
    lines.close(line)
  elseif #outcome.released > 0 then
    lines.sweep_by(line, clock.ms - grace_ms)
  end
  return outcome.errors
end

local names = redis.call('ZRANGEBYSCORE', due, '-inf', clock.ms - grace_ms, 'LIMIT', 0, MAX_LINES)
if #names > 0 then
  memory.allow_moves()
  local next_ms = clock.ms + math.max(lines.SWEEP_MS, math.floor(redis.call('ZCARD', due) * MS_PER_LINE))
  for _, name in ipairs(names) do
    if not lines.has_budget() then break end
    redis.call('ZADD', due, next_ms, name)
    local ok, errors = pcall(request.module and sweep or abandon, name)
    if not ok then errors = { 'Cannot release the jobs that wait for ' .. name .. ': ' .. steps.message(errors) } end
    for _, message in ipairs(errors) do reply[#reply + 1] = message end
  end
end

local first_ms = redis.call('ZRANGE', due, 0, 0, 'WITHSCORES')[2]
if first_ms then
  reply[1] = math.max(first_ms + grace_ms - clock.ms, 0)
else
  redis.call('SREM', 'pillion:limits:' .. request.kind, request.worker)
end
return reply
