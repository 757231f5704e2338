-- Shows that Redis runs scripts for this user, without which no visit can be counted.
--
-- KEYS[1]  a shard's dirty set
--
-- Returns its size.
return redis.call('ZCARD', KEYS[1])
