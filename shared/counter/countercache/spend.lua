-- Takes some items from an allowance, unless they would go over its limit. A replay takes them twice.
--
-- KEYS[1]  how many have been taken
--
-- ARGV[1]  the items
-- ARGV[2]  the limit
-- ARGV[3]  the life of the key, in seconds
--
-- Returns whether it took them.
local spent = KEYS[1]
local items, limit, life_seconds = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3]

local total = tonumber(redis.call('GET', spent) or 0) + items
if total > limit then
  return 0
end
redis.call('SET', spent, total, 'EX', life_seconds)
return 1
