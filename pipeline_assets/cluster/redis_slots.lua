-- A host is a hash of `next`, `paused` and the holder of each slot.
-- Times are in milliseconds by the server's clock, so the machines' own need not agree.
local host, holder, action = KEYS[1], ARGV[1], ARGV[2]
local first, second = tonumber(ARGV[3]), tonumber(ARGV[4])
local clock = redis.call("TIME")
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local next_at = tonumber(redis.call("HGET", host, "next")) or 0
local paused_until = tonumber(redis.call("HGET", host, "paused")) or 0

local function store(...)
  redis.call("HSET", host, ...)
  -- Longer than any pause.
  redis.call("EXPIRE", host, 3 * 3600)
end

if action == "release" then
  if redis.call("HGET", host, first) == holder then redis.call("HDEL", host, first) end
  return {}
end

if action == "postpone" then
  store("next", math.max(next_at, now + first), "paused", math.max(paused_until, now + second))
  return {}
end

if next_at > now or paused_until > now then
  return {-1, next_at - now, paused_until - now}
end
for slot = 0, second - 1 do
  local other = redis.call("HGET", host, slot)
  if not other or (other ~= holder and redis.call("PUBSUB", "NUMSUB", other)[2] == 0) then
    store(slot, holder, "next", now + first)
    return {slot, 0, 0}
  end
end
return {-1, 0, 0}
