-- Redis's clock, read once per script. Hosts' clocks disagree; this one is the same for all.
local time = redis.call('TIME')

return { seconds = time[1] + time[2] / 1e6, ms = time[1] * 1000 + math.floor(time[2] / 1000) }
