-- Reads the sizes of a page of one kind's holds. It writes nothing.
--
-- ARGV     the kind's index, the start of its holds' keys, LLEN or ZCARD, and a cursor of SSCAN
-- Returns  { the next cursor, names, sizes }
local PAGE = 500
local index, prefix, command, cursor = unpack(ARGV)

local page, sizes = redis.call('SSCAN', index, cursor, 'COUNT', PAGE), {}
for i, name in ipairs(page[2]) do sizes[i] = redis.call(command, prefix .. name) end
return { page[1], page[2], sizes }
