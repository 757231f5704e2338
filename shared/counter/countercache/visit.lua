-- Counts one visit, or several that share a call. A replay finds its request key, and counts nothing more.
-- KEYS: the counter, its shard's marks and the request; with a visitor, the visitor; with a limit on visitors, the
-- number that this shard has remembered for the group today, or minus the limit once the group has reached it.
-- Returns {'cold'}, or the outcome, the counter's numbers, and the shard's number of visitors if this call raised it.
local counter, marks, request, visitor, remembered = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local member, device, day, now, visits, request_ms, visitor_ms, visitor_limit, tally_seconds = unpack(ARGV)

local pc_field, mobile_field = 'pc:' .. day, 'mobile:' .. day
local epoch, current_day, pc, mobile, base_pc, base_mobile, base_other, day_pc, day_mobile = unpack(redis.call(
  'HMGET', counter, 'epoch', 'day', 'pc', 'mobile', 'base_pc', 'base_mobile', 'base_other', pc_field, mobile_field))
if not epoch then
  return {'cold'}
end

-- A finished day may be in the table and gone from here, so it is never
-- reopened: a visit that was overtaken at midnight counts on the new day.
if current_day > day then
  day, pc_field, mobile_field = current_day, 'pc:' .. current_day, 'mobile:' .. current_day
  day_pc, day_mobile = unpack(redis.call('HMGET', counter, pc_field, mobile_field))
end
pc, mobile, day_pc, day_mobile = tonumber(pc), tonumber(mobile), tonumber(day_pc or 0), tonumber(day_mobile or 0)

local outcome, tally = 'counted', 0
-- Visitors are remembered with the epoch, so that a delete forgets them.
if visitor and redis.call('GET', visitor) == epoch then
  if redis.call('EXISTS', request) == 0 then
    outcome = 'repeat'
  end
-- A script is not rolled back, but when memory is short only its first write
-- can be refused. So the visit is recorded whole or not at all.
elseif redis.call('SET', request, '1', 'NX', 'PX', request_ms) then
  if remembered then
    local so_far = tonumber(redis.call('GET', remembered) or 0)
    if so_far == -tonumber(visitor_limit) then
      outcome, visitor = 'unremembered', nil
    else
      -- Any other negative number is a limit that has been changed since.
      tally = math.max(so_far, 0) + 1
      redis.call('SET', remembered, tally, 'EX', tally_seconds)
    end
  end
  if visitor then
    redis.call('SET', visitor, epoch, 'PX', visitor_ms)
  end
  if day ~= current_day then
    redis.call('HSET', counter, 'day', day, pc_field, '0', mobile_field, '0')
  end
  if device == 'pc' then
    pc, day_pc = redis.call('HINCRBY', counter, 'pc', visits), redis.call('HINCRBY', counter, pc_field, visits)
  else
    mobile = redis.call('HINCRBY', counter, 'mobile', visits)
    day_mobile = redis.call('HINCRBY', counter, mobile_field, visits)
  end
  if redis.call('ZADD', marks, 'NX', now, member) == 1 then
    -- Without a TTL, volatile-lru cannot evict unflushed visits.
    redis.call('PERSIST', counter)
  end
end
return {outcome, pc, mobile, tonumber(base_pc), tonumber(base_mobile), tonumber(base_other), day_pc, day_mobile, tally}
