-- Lets a new counter into its group's allowance for the day. A replay, or a
-- stampede on one new counter, finds it there and uses up nothing more.
-- Returns whether it is in.
local admitted = KEYS[1]
local member, limit, life_seconds = ARGV[1], tonumber(ARGV[2]), ARGV[3]

if redis.call('SISMEMBER', admitted, member) == 0 and redis.call('SCARD', admitted) < limit then
  redis.call('SADD', admitted, member)
  redis.call('EXPIRE', admitted, life_seconds)
end
return redis.call('SISMEMBER', admitted, member)
