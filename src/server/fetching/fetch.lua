-- Moves jobs from queues to a lease's in-flight record.
local claims = require('server/fetching/claims')
local queues = require('redis/queues')
local steps = require('redis/steps')

local MAX_BYTES = 3e5
-- The first chunk of a fetch tells how large its jobs are.
local FIRST_CHUNK, MAX_CHUNK = 4, 256

-- Splits `count` by weight among the queues that have jobs. `dice`, from 0 to 1, decides who gets the odd ones.
local function weighted_shares(want, lengths)
  local shares, left = {}, want.count
  while left > 0 do
    local total = 0
    for position, weight in ipairs(want.weights) do
      if lengths[position] > 0 then total = total + weight end
    end
    if total == 0 then break end
    local to_give, weight_so_far, offered = left, 0, 0
    for position, weight in ipairs(want.weights) do
      if lengths[position] > 0 then
        weight_so_far = weight_so_far + weight
        local due = math.min(math.floor(to_give * weight_so_far / total + want.dice), to_give) - offered
        local share = math.min(due, lengths[position])
        offered, left = offered + due, left - share
        shares[position], lengths[position] = (shares[position] or 0) + share, lengths[position] - share
      end
    end
  end
  return shares
end

-- The turns in which the shares are taken, each as { position, share }. They go round from a job picked at random,
-- because when jobs are large or block the event loop only the first of a batch run, and the weights must still hold.
local function turns_of(want, shares)
  local turns, total = {}, 0
  for position in ipairs(want.queues) do
    local share = shares[position] or 0
    if share > 0 then turns[#turns + 1], total = { position, share }, total + share end
  end
  if #turns < 2 then return turns end
  -- The dice's lower digits, which had no say in the shares.
  local first, skipped = 1, math.floor(want.dice * 1e6) % total
  while skipped > 0 do
    local turn = turns[first]
    local moved = math.min(skipped, turn[2])
    turns[#turns + 1], turn[2] = { turn[1], moved }, turn[2] - moved
    first, skipped = first + 1, skipped - moved
  end
  return turns
end

-- A want is { capsule, first, count, queues, weights, dice }; claims are numbered from `first`. With no weights the
-- queues are taken strictly in order. Returns { 1 if the queues ran dry, { queue position, payloads oldest last }... }.
return function(lease, want, errors)
  local key, reply = claims.key(lease), { 0 }
  local number, left, bytes, chunk = want.first, want.count, 0, FIRST_CHUNK

  local function take(position, limit)
    local name = want.queues[position]
    local source, prefix, suffix = queues.key(name), want.capsule .. ':', ':' .. name
    while limit > 0 and bytes < MAX_BYTES do
      local asked = math.min(limit, chunk)
      local payloads = redis.call('LRANGE', source, -asked, -1)
      local found, fields = #payloads, {}
      if found == 0 then return end
      for i = 1, found do
        local payload = payloads[found + 1 - i]
        fields[2 * i - 1], fields[2 * i] = prefix .. string.format('%d', number + i - 1) .. suffix, payload
        bytes = bytes + #payload
      end
      -- Written before it is removed, so that a failure in between loses nothing.
      redis.call('HSET', key, unpack(fields))
      redis.call('LTRIM', source, 0, -found - 1)
      reply[#reply + 1] = { position, payloads }
      number, left, limit = number + found, left - found, limit - found
      chunk = math.min(chunk * 8, math.ceil((MAX_BYTES - bytes) / (bytes + 1) * (number - want.first)), MAX_CHUNK)
      if found < asked then return end
    end
  end

  local function guarded(action, position, limit)
    local ok, result = pcall(action, position, limit)
    if not ok then errors[#errors + 1] = 'Cannot read the queue ' .. want.queues[position] .. ': ' .. steps.message(result) end
    return ok and result
  end

  local paused = redis.pcall('SMISMEMBER', 'paused', unpack(want.queues))
  if want.weights then
    local lengths = {}
    local function length(position) return redis.call('LLEN', queues.key(want.queues[position])) end
    for position in ipairs(want.queues) do lengths[position] = paused[position] ~= 1 and guarded(length, position) or 0 end
    for _, turn in ipairs(turns_of(want, weighted_shares(want, lengths))) do guarded(take, turn[1], turn[2]) end
  else
    for position in ipairs(want.queues) do
      if left == 0 then break end
      if paused[position] ~= 1 then guarded(take, position, left) end
    end
  end
  if left > 0 and bytes < MAX_BYTES then reply[1] = 1 end
  return reply
end
