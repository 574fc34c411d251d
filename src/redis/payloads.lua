-- Reads payloads, and stamps them without encoding them again: cjson would round ids and turn [] into {}.
local clock = require('redis/clock')

local payloads = {}

-- The decoded fields, to read only. Nil for an entry that is not a job.
function payloads.read(payload)
  local ok, fields = pcall(cjson.decode, payload)
  if not ok or type(fields) ~= 'table' then return nil end
  if type(fields.class) == 'string' and type(fields.args) == 'table' then return fields end
end

function payloads.queue_of(fields)
  return type(fields.queue) == 'string' and fields.queue ~= '' and fields.queue or 'default'
end

-- The payload with more top-level fields, given as JSON without the braces. It must not have them already.
function payloads.append(payload, fields_json)
  local close = payload:byte(-1) == 125 and #payload or payload:match('^.*()}%s*$')
  return close and payload:sub(1, close - 1) .. ',' .. fields_json .. '}' or payload
end

local now = string.format('%.6f', clock.seconds)

-- Replaces the number after a match of the field's name, and keeps the result only if that was the top-level field.
local function restamp(payload, pattern)
  local before, after = payload:match(pattern)
  if not before then return nil end
  local stamped = payload:sub(1, before - 1) .. now .. payload:sub(after)
  local fields = payloads.read(stamped)
  return fields and fields.enqueued_at == tonumber(now) and stamped
end

-- The payload with `enqueued_at` set to now. One whose field cannot be found for certain is left as it is.
function payloads.stamp(payload, fields)
  if fields.enqueued_at == nil then return payloads.append(payload, '"enqueued_at":' .. now) end
  local field = '"enqueued_at": ?()[%d.]+()'
  return restamp(payload, '^.*' .. field) or restamp(payload, field) or payload
end

return payloads
