-- Raises a counter to at least the stored one. This is both seeding and repair, and a replay changes nothing.
--
-- KEYS[1]     the counter
-- KEYS[2]     its shard's dirty set
--
-- ARGV[1]     the counter's member of that set
-- ARGV[2]     the life of a counter with nothing to flush, in seconds
-- ARGV[3]     when the table was read, in Unix seconds
-- ARGV[4...]  the stored fields and values
--
-- Returns whether visits had been forgotten ('1' or '0'), then the whole hash.
local counter, dirty = KEYS[1], KEYS[2]
local member, clean_seconds, checked = ARGV[1], ARGV[2], ARGV[3]
local stored = {}
for i = 4, #ARGV, 2 do
  stored[ARGV[i]] = ARGV[i + 1]
end

local function raise(field)
  local cached = tonumber(redis.call('HGET', counter, field) or -1)
  if cached >= tonumber(stored[field]) then
    return false
  end
  redis.call('HSET', counter, field, stored[field])
  return true
end

local repaired = '0'
local epoch = tonumber(redis.call('HGET', counter, 'epoch') or -1)
if epoch < tonumber(stored.epoch) then
  if epoch >= 0 then
    redis.call('DEL', counter)
  end
  redis.call('HSET', counter, 'checked', checked, unpack(ARGV, 4))
  redis.call('EXPIRE', counter, clean_seconds)
  redis.call('ZREM', dirty, member)
elseif epoch == tonumber(stored.epoch) then
  redis.call('HSET', counter, 'checked', checked)
  local pc_raised, mobile_raised = raise('pc'), raise('mobile')
  if pc_raised or mobile_raised then
    repaired = '1'
  end
  if stored.day ~= '' then
    raise('pc:' .. stored.day)
    raise('mobile:' .. stored.day)
    if stored.day > redis.call('HGET', counter, 'day') then
      redis.call('HSET', counter, 'day', stored.day)
    end
  end
  if raise('base_version') then
    redis.call('HSET', counter,
      'base_pc', stored.base_pc, 'base_mobile', stored.base_mobile, 'base_other', stored.base_other)
  end
end

local reply = redis.call('HGETALL', counter)
table.insert(reply, 1, repaired)
return reply
