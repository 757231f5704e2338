-- Lets a new counter into its group's allowance for the day. A replay, or a stampede on one new counter, finds it there
-- and uses up nothing more.
--
-- KEYS[1]  the set of the day's new counters
--
-- ARGV[1]  the counter
-- ARGV[2]  the most that the set may hold
-- ARGV[3]  the life of the set, in seconds
--
-- Returns whether the counter is in.
local admitted = KEYS[1]
local member, limit, life_seconds = ARGV[1], tonumber(ARGV[2]), ARGV[3]

if redis.call('SISMEMBER', admitted, member) == 0 and redis.call('SCARD', admitted) < limit then
  redis.call('SADD', admitted, member)
  redis.call('EXPIRE', admitted, life_seconds)
end
return redis.call('SISMEMBER', admitted, member)
