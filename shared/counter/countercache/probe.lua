-- Shows that Redis runs scripts for this user, without which no visit can be counted.
-- Returns the number of marks in KEYS[1].
return redis.call('ZCARD', KEYS[1])
