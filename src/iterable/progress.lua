-- A long job's state, in Sidekiq's hash "it-<jid>": ex (runs), c (the cursor, as JSON), rt (seconds of work) and
-- cancelled (epoch seconds). These are steps, so they run only while the process still has the job's claim.
local progress = {}

-- Admission step. Its result is the hash's fields and values, as a JSON object.
function progress.load(_, key)
  local flat, fields = redis.call('HGETALL', key), {}
  for index = 1, #flat, 2 do fields[flat[index]] = flat[index + 1] end
  return { result = cjson.encode(fields) }
end

-- Admission or acknowledgement step. It has a result only if the job is cancelled.
function progress.save(_, key, ttl_seconds, executions, cursor, runtime)
  redis.call('HSET', key, 'ex', executions, 'c', cursor, 'rt', runtime)
  redis.call('EXPIRE', key, ttl_seconds)
  return { result = redis.call('HGET', key, 'cancelled') }
end

-- Acknowledgement step for a job that leaves without having run. It makes no state where there is none.
function progress.keep(_, key, ttl_seconds)
  redis.call('EXPIRE', key, ttl_seconds)
end

function progress.forget(_, key)
  redis.call('DEL', key)
end

return progress
