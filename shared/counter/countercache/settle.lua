-- Ends the flush of one counter. ARGV goes on with the fields and values that
-- were written to the table. A replay or a late arrival compares afresh, so it
-- can never clear the mark of a visit that was not written.
local counter, marks = KEYS[1], KEYS[2]
local member, seen, clean_seconds = ARGV[1], ARGV[2], ARGV[3]
local written = {}
for i = 4, #ARGV, 2 do
  written[ARGV[i]] = ARGV[i + 1]
end

local fields = redis.call('HGETALL', counter)
local cached, unchanged = {}, #fields == #ARGV - 3
for i = 1, #fields, 2 do
  cached[fields[i]] = fields[i + 1]
  unchanged = unchanged and written[fields[i]] == fields[i + 1]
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
  redis.call('ZREM', marks, member)
  redis.call('EXPIRE', counter, clean_seconds)
else
  -- What is left came after the flush looked, and waits its turn from then.
  redis.call('ZADD', marks, 'XX', 'GT', seen, member)
end
return 'settled'
