-- Takes some items from a group's reads for one minute, unless they would go over the limit. A replay takes them twice.
-- Returns whether it took them.
local spent = KEYS[1]
local items, limit, life_seconds = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3]

local total = tonumber(redis.call('GET', spent) or 0) + items
if total > limit then
  return 0
end
redis.call('SET', spent, total, 'EX', life_seconds)
return 1
