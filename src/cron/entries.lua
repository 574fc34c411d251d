-- What Redis knows of schedule entries. Each has a hash, `pillion:cron:entry:<name>`, with:
--   cron, declared  its expression and status as last written in the schedule
--   cursor          no tick up to this time (ms) may fire: it has been dealt with, or is older than the entry
--   status          an operator's choice, which overrides `declared`
--   last_run        when Pillion last enqueued it (ms)
-- Of sidekiq-cron's keys it reads the entry's hash, and writes only the `:enqueued` set.
local clock = require('redis/clock')

local KEEP_SECONDS = 30 * 24 * 60 * 60
-- How long sidekiq-cron remembers a claim.
local RUBY_MEMORY_SECONDS = 24 * 60 * 60
local OWN_CLAIMS_KEPT = 10

local entries = {}

local function key_of(name)
  return 'pillion:cron:entry:' .. name
end

local function write(name, ...)
  redis.call('HSET', key_of(name), ...)
  redis.call('EXPIRE', key_of(name), KEEP_SECONDS)
end

local function whole(ms)
  return string.format('%.0f', ms)
end

-- One that is far ahead was written while Redis's clock was wrong, and must not silence the entry until then.
local function trusted(cursor)
  cursor = tonumber(cursor)
  return cursor and cursor < clock.ms + RUBY_MEMORY_SECONDS * 1000 and cursor or nil
end

-- sidekiq-cron's key for the entry, and its status if it has the entry. It files unknown namespaces under `default`.
local function find_in_ruby(name, namespace)
  local key, fallback = 'cron_job:' .. namespace .. ':' .. name, 'cron_job:default:' .. name
  local status = redis.call('HGET', key, 'status')
  if status or key == fallback then return key, status end
  status = redis.call('HGET', fallback, 'status')
  return status and fallback or key, status
end

local function is_enabled(chosen, declared, ruby_status)
  return (chosen or declared) == 'enabled' and (ruby_status or 'enabled') == 'enabled'
end

-- Notes that a process schedules the entry. A new or changed one starts now. Returns { cursor, 1 if Ruby has it }.
function entries.register(name, namespace, declared, cron)
  local known = redis.call('HMGET', key_of(name), 'cron', 'declared', 'cursor')
  if known[2] and known[2] ~= declared then redis.call('HDEL', key_of(name), 'status') end
  local cursor = known[1] == cron and known[2] == declared and trusted(known[3]) or clock.ms
  write(name, 'cron', cron, 'declared', declared, 'cursor', whole(cursor))
  local _, ruby_status = find_in_ruby(name, namespace)
  return { cursor, ruby_status and 1 or 0 }
end

-- Returns { 1 if enabled, Pillion's last run, Ruby's status, Ruby's last run }.
function entries.describe(name, namespace, declared)
  local own = redis.call('HMGET', key_of(name), 'status', 'last_run')
  local ruby_key, ruby_status = find_in_ruby(name, namespace)
  local ruby_run = ruby_status and redis.call('HGET', ruby_key, 'last_enqueue_time')
  return { is_enabled(own[1], declared, ruby_status) and 1 or 0, own[2], ruby_status, ruby_run }
end

-- Ticks that passed while the entry was disabled are not made up.
function entries.set_status(name, _, declared, status)
  if (redis.call('HGET', key_of(name), 'status') or declared) == status then return 0 end
  write(name, 'status', status, 'declared', declared, 'cursor', whole(clock.ms))
  return 1
end

-- A push step for a run by hand.
function entries.note_run(_, name)
  return { commit = function() write(name, 'last_run', whole(clock.ms)) end }
end

local function record_claim(set, is_shared, tick, member)
  redis.call('ZADD', set, 'NX', tick / 1000, member)
  if is_shared then
    redis.call('ZREMRANGEBYSCORE', set, 0, '(' .. (tick / 1000 - RUBY_MEMORY_SECONDS))
    redis.call('PERSIST', set)
  else
    redis.call('ZREMRANGEBYRANK', set, 0, -OWN_CLAIMS_KEPT - 1)
    redis.call('EXPIRE', set, KEEP_SECONDS)
  end
end

-- A push step that claims a tick as sidekiq-cron does: by adding `member`, its ISO time, to the `:enqueued` set.
-- `echo` is '' or the member of the same time of day after clocks go back, at which Ruby would fire again.
-- `shareable` is 1 if Ruby is sure to read the entry as Pillion does.
-- The result of a refusal is one of: early, taken, disabled, unshareable.
function entries.claim(job, name, namespace, declared, tick, member, echo, shareable)
  local function refuse(reason) return { stop = true, result = reason } end
  if tick > clock.ms then return refuse('early') end
  local own = redis.call('HMGET', key_of(name), 'status', 'cursor')
  if tick <= (trusted(own[2]) or 0) then return refuse('taken') end

  local function pass(reason)
    write(name, 'cursor', whole(tick))
    return refuse(reason)
  end
  local ruby_key, ruby_status = find_in_ruby(name, namespace)
  if not is_enabled(own[1], declared, ruby_status) then return pass('disabled') end
  if ruby_status and shareable == 0 then return refuse('unshareable') end

  local set = ruby_key .. ':enqueued'
  if ruby_status and echo ~= '' then record_claim(set, true, tick, echo) end
  if redis.call('ZSCORE', set, member) then return pass('taken') end
  return {
    commit = function()
      record_claim(set, ruby_status, tick, member)
      write(name, 'cursor', whole(tick))
      if job then write(name, 'last_run', whole(clock.ms)) end
    end,
  }
end

-- Claims a tick whose job was cancelled or was a duplicate, so that nobody makes it up later.
function entries.forgo(...)
  local answer = entries.claim(nil, ...)
  if answer.commit then answer.commit() end
  return 1
end

return entries
