-- Ends the flush of one counter. A replay or a late arrival compares afresh, so it can never clear the dirty entry of a
-- visit that was not written.
--
-- KEYS[1]     the counter
-- KEYS[2]     its shard's dirty set
--
-- ARGV[1]     the counter's member of that set
-- ARGV[2]     the score that its entry gets if it stays
-- ARGV[3]     the life of a counter with nothing to flush, in seconds
-- ARGV[4]     when the table was read, in Unix seconds
-- ARGV[5...]  the fields and values that were written to the table
local counter, dirty = KEYS[1], KEYS[2]
local member, seen, clean_seconds, checked = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local written = {}
for i = 5, #ARGV, 2 do
  written[ARGV[i]] = ARGV[i + 1]
end

local fields = redis.call('HGETALL', counter)
local cached, unchanged = {}, true
for i = 1, #fields, 2 do
  cached[fields[i]] = fields[i + 1]
  unchanged = unchanged and (fields[i] == 'checked' or written[fields[i]] == fields[i + 1])
end
for field in pairs(written) do
  unchanged = unchanged and cached[field] ~= nil
end

-- Finished days that the table has whole go now, even from a busy counter.
if cached.epoch == written.epoch then
  for field, value in pairs(written) do
    local day = string.sub(field, 1, 3) == 'pc:' and string.sub(field, 4)
    if day and day < written.day and day < cached.day
      and cached[field] == value and cached['mobile:' .. day] == written['mobile:' .. day] then
      redis.call('HDEL', counter, field, 'mobile:' .. day)
    end
  end
end

if unchanged or #fields == 0 then
  redis.call('ZREM', dirty, member)
  redis.call('EXPIRE', counter, clean_seconds)
else
  -- What is left came after the flush looked, and waits its turn from then.
  redis.call('ZADD', dirty, 'XX', 'GT', seen, member)
end

-- The flush has compared the counter with the table, unless Redis has gone back since. This write comes last, because
-- Redis refuses it as a script's first when memory is short.
local function holds(field)
  return tonumber(cached[field]) >= tonumber(written[field])
end
if cached.epoch == written.epoch and holds('pc') and holds('mobile') and holds('base_version') then
  redis.call('HSET', counter, 'checked', checked)
end
return 'settled'
