-- A process's one round trip: acknowledges finished jobs, admits starting ones and claims new ones.
--
-- ARGV[1]    JSON: { lease, sequence, follows, overlaps, done, acknowledgements, admissions, wants }
--            `sequence` numbers this exchange, and `follows` is the last one whose reply the process saw or, if
--            this one `overlaps` it, awaits.
-- ARGV[2..]  each admission's undo steps. They are only stored, so they stand outside what must be decoded.
-- Returns    { report, one reply of fetch.lua for each want }. The report is JSON: { lapsed } or
--            { problems, verdicts, refused, postponed, errors, claimed }. `claimed` lists every claim, and is there only
--            when Redis and the process disagree on what has happened: after a lost reply, or a failover that lost writes.
--            `refused` says that an admission was, and `postponed` that none was run.
local claims = require('server/fetching/claims')
local leases = require('server/liveness/leases')
local memory = require('redis/memory')

local request = cjson.decode(ARGV[1])
local lease = request.lease

local state = redis.call('HMGET', leases.key(lease), 'sequence', 'reclaimed', 'refused')
if not state[1] or state[2] then return { '{"lapsed":true}' } end
local last_sequence = tonumber(state[1])
if request.sequence <= last_sequence then return redis.error_reply('This exchange was overtaken by a later one') end

memory.allow_moves()
redis.call('HSET', leases.key(lease), 'sequence', string.format('%d', request.sequence))

local report, reply, errors = {}, {}, {}
local function note(name, list)
  if next(list) then report[name] = list end
end

claims.forget(lease, request.done)
note('problems', claims.acknowledge(lease, request.acknowledgements))
-- The process has not yet heard of the last one's refusals. These jobs would pass those before they could be held.
if request.overlaps and tonumber(state[3]) == request.follows then
  report.postponed = true
else
  local verdicts, refused = claims.admit(lease, request.admissions, function(position) return ARGV[position + 1] end)
  note('verdicts', verdicts)
  report.refused = refused
  if refused then redis.call('HSET', leases.key(lease), 'refused', string.format('%d', request.sequence)) end
end
if last_sequence ~= request.follows then note('claimed', redis.call('HKEYS', claims.key(lease))) end
for position, want in ipairs(request.wants) do
  reply[position + 1] = require('server/fetching/fetch')(lease, want, errors)
end
note('errors', errors)

reply[1] = cjson.encode(report)
return reply
