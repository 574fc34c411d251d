-- Reads a bounded run of entries. It writes nothing.
--
-- ARGV[1]  JSON: key, shape, count, and
--            from      the position to start at, counted from the tail if `reverse`; or
--            seek      { score, bytes, digest, high, reach, skip }: start at the entry with this size and SHA-1, or
--                      `skip` past it. It is looked for from the offset `high` in its stretch towards the head; or
--            score     start at the first entry with at least this score
--            needles   { text, folded }...: pass over entries that surely lack one of them
-- Returns  { 'missed', the offset to go on seeking from }, or
--          { 'read', Redis's time in ms, entries examined, 1 at the end, rows, mark of the last entry passed over }.
--          A row is { score, offset, position, entry } and the mark { score, offset, position, bytes, digest }.
local clock = require('redis/clock')
local stores = require('admin/jobs/stores')

local MAX_EXAMINED_BYTES, MAX_REPLY_BYTES = 1e6, 2e6
local request = cjson.decode(ARGV[1])
local size = stores.size(request)
-- About 5 ms of work. Folding an entry's case doubles its cost.
local max_examined = 4000
for _, needle in ipairs(request.needles) do
  if needle.folded then max_examined = 2000 end
end

local function seek(mark)
  local start, length = stores.stretch(request, mark.score)
  local high, bytes, found = math.min(mark.high, length - 1), 0, nil
  local next_offset = high
  stores.each(request, start + high, start + math.max(high - mark.reach + 1, 0), -1, function(entry, position)
    if #entry == mark.bytes and redis.sha1hex(entry) == mark.digest then found = position end
    bytes, next_offset = bytes + #entry, next_offset - 1
    return found or bytes > MAX_EXAMINED_BYTES
  end)
  return found, next_offset
end

local function may_match(entry)
  for _, needle in ipairs(request.needles) do
    if not (needle.folded and entry:lower() or entry):find(needle.text, 1, true) then
      -- Escapes and compression can hide the text.
      return entry:find('\\u00', 1, true) or needle.folded and entry:find('"compressed"', 1, true)
    end
  end
  return true
end

local stretch_starts = {}
local function describe(entry, position, ...)
  if request.shape ~= 'set' then return { '', position, position, ... } end
  local score = redis.call('ZSCORE', request.key, entry)
  stretch_starts[score] = stretch_starts[score] or stores.stretch(request, score)
  return { score, position - stretch_starts[score], position, ... }
end

local from, to, step = request.from or 0, size - 1, 1
if request.seek then
  local found, next_offset = seek(request.seek)
  if not found then return { 'missed', next_offset } end
  from = found + request.seek.skip
elseif request.score and request.shape == 'set' then
  from = stores.stretch(request, request.score)
elseif request.reverse then
  from, to, step = size - 1 - from, 0, -1
end

local rows, examined, examined_bytes, reply_bytes, passed, passed_at = {}, 0, 0, 0, nil, nil
stores.each(request, from, to, step, function(entry, position)
  examined, examined_bytes = examined + 1, examined_bytes + #entry
  if may_match(entry) then
    rows[#rows + 1], reply_bytes = describe(entry, position, entry), reply_bytes + #entry
  else
    passed, passed_at = entry, position
  end
  return #rows >= request.count or examined >= max_examined or examined_bytes > MAX_EXAMINED_BYTES
    or reply_bytes > MAX_REPLY_BYTES
end)
local is_at_end = examined > (to - from) * step
return { 'read', clock.ms, examined, is_at_end and 1 or 0, rows, passed and describe(passed, passed_at, #passed, redis.sha1hex(passed)) }
