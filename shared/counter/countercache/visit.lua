-- Counts visits to counters of one shard. A replay finds a counter's request key, and counts nothing more there.
--
-- KEYS[1]       the shard's dirty set
-- KEYS[2i]      counter i
-- KEYS[2i+1]    the request key of counter i
-- KEYS[4]       with a visitor, which only a lone counter has: the visitor
-- KEYS[5]       with a limit on visitors: how many this shard has remembered for the group today, or minus the limit
--               once the group has reached it
--
-- ARGV[1]       today's date
-- ARGV[2]       the score of a new dirty entry
-- ARGV[3]       the time, in Unix seconds
-- ARGV[4]       the seconds after its last check at which a counter is stale, or 0 to take it as it is
-- ARGV[5]       the life of a request key, in milliseconds
-- ARGV[6]       the number of counters
-- ARGV[3i+4]    counter i's member of the dirty set
-- ARGV[3i+5]    its visits from pc
-- ARGV[3i+6]    its visits from mobile
-- ARGV[10]      with a visitor: the visitor's life, in milliseconds
-- ARGV[11]      with a limit on visitors: the limit
-- ARGV[12]      with a limit on visitors: the life of KEYS[5], in seconds
--
-- Returns one list for each counter: {'cold'}, {'stale'}, or the outcome, pc, mobile, the three bases, the day's pc and
-- mobile, and the shard's number of visitors if this call raised it.
local call, tonumber = redis.call, tonumber
local dirty, today, now, max_age, counters = KEYS[1], ARGV[1], tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[6])
local visitor, remembered = KEYS[2 * counters + 2], KEYS[2 * counters + 3]
local pc_today, mobile_today = 'pc:' .. today, 'mobile:' .. today

local replies = {}
for i = 1, counters do
  local counter, request, add_pc, add_mobile = KEYS[2 * i], KEYS[2 * i + 1], ARGV[3 * i + 5], ARGV[3 * i + 6]
  local epoch, checked, day, pc, mobile, base_pc, base_mobile, base_other, day_pc, day_mobile = unpack(call('HMGET',
    counter, 'epoch', 'checked', 'day', 'pc', 'mobile', 'base_pc', 'base_mobile', 'base_other', pc_today, mobile_today))
  local age = now - tonumber(checked or 0)
  if not epoch then
    replies[i] = {'cold'}
  elseif max_age > 0 and (age >= max_age or -age >= max_age) then
    replies[i] = {'stale'}
  else
    -- A finished day may be in the table and gone from here, so it is never reopened: a visit that was overtaken at
    -- midnight counts on the new day.
    local pc_field, mobile_field = pc_today, mobile_today
    if day ~= today and day > today then
      pc_field, mobile_field = 'pc:' .. day, 'mobile:' .. day
      day_pc, day_mobile = unpack(call('HMGET', counter, pc_field, mobile_field))
    end

    local outcome, visitors = 'counted', 0
    -- Visitors are remembered with the epoch, so that a delete forgets them.
    if visitor and call('GET', visitor) == epoch then
      if call('EXISTS', request) == 0 then
        outcome = 'repeat'
      end
    -- A script is not rolled back, but when memory is short only its first write can be refused. So a visit is
    -- recorded whole or not at all.
    elseif call('SET', request, '1', 'NX', 'PX', ARGV[5]) then
      if remembered then
        local so_far = tonumber(call('GET', remembered) or 0)
        if so_far == -tonumber(ARGV[11]) then
          outcome, visitor = 'unremembered', nil
        else
          -- Any other negative number is a limit that has been changed since.
          visitors = math.max(so_far, 0) + 1
          call('SET', remembered, visitors, 'EX', ARGV[12])
        end
      end
      if visitor then
        call('SET', visitor, epoch, 'PX', ARGV[10])
      end
      if day ~= today and day < today then
        call('HSET', counter, 'day', today, pc_field, '0', mobile_field, '0')
      end
      if add_pc ~= '0' then
        pc, day_pc = call('HINCRBY', counter, 'pc', add_pc), call('HINCRBY', counter, pc_field, add_pc)
      end
      if add_mobile ~= '0' then
        mobile = call('HINCRBY', counter, 'mobile', add_mobile)
        day_mobile = call('HINCRBY', counter, mobile_field, add_mobile)
      end
      if call('ZADD', dirty, 'NX', ARGV[2], ARGV[3 * i + 4]) == 1 then
        -- Without a TTL, volatile-lru cannot evict unflushed visits.
        call('PERSIST', counter)
      end
    end
    -- Adding zero makes a number of a field's text.
    replies[i] = {outcome, pc + 0, mobile + 0, base_pc + 0, base_mobile + 0, base_other + 0,
      (day_pc or 0) + 0, (day_mobile or 0) + 0, visitors}
  end
end
return replies
