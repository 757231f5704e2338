package countercache

import (
	"context"
	_ "embed"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"headcount/shared/counter"
)

// resendWindow outlasts the client's own re-sends of one command.
const resendWindow = 30 * time.Second

var (
	//go:embed visit.lua
	visitSource string
	visitScript = redis.NewScript(visitSource)
)

// Count implements counter.Cache.
func (c *Cache) Count(ctx context.Context, at counter.Moment, visits ...counter.Visit) ([]counter.Result, error) {
	if c.shared != nil && len(visits) == 1 && visits[0].Request.Value == "" && visits[0].Visitor.Value == "" {
		result, err := c.countTogether(ctx, at, visits[0])
		return []counter.Result{result}, err
	}
	return c.count(ctx, time.Now(), at, visits)
}

// count runs the script once for each shard that has a visit, all in one round trip.
func (c *Cache) count(
	ctx context.Context, arrived time.Time, at counter.Moment, visits []counter.Visit,
) ([]counter.Result, error) {
	members, places := make([]member, len(visits)), make([][]int, 0, min(len(visits), shards))
	var callOf [shards]uint8 // From 1.
	for i, visit := range visits {
		members[i] = memberOf(visit.ID)
		shard := members[i].shard()
		if callOf[shard] == 0 {
			places = append(places, nil)
			callOf[shard] = uint8(len(places))
		}
		places[callOf[shard]-1] = append(places[callOf[shard]-1], i)
	}
	calls := make([]scriptCall, len(places))
	for i := range calls {
		calls[i] = c.visitCall(at, visits, members, places[i])
	}
	replies, err := c.runAll(ctx, arrived, visitScript, calls)
	if err != nil {
		return nil, err
	}
	results := make([]counter.Result, len(visits))
	for i, reply := range replies {
		lists, _ := reply.Val().([]any)
		for j, place := range places[i] {
			var remembered int64
			if results[place], remembered = decodeResult(visits[place].Key, lists[j]); remembered > 0 {
				c.countVisitor(ctx, visits[place], at.Today, remembered)
			}
		}
	}
	return results, nil
}

// visitCall is the script's call for the visits at some places, which are in one shard.
func (c *Cache) visitCall(at counter.Moment, visits []counter.Visit, members []member, places []int) scriptCall {
	first, shard := visits[places[0]], members[places[0]].shard()
	request, maxAge := first.Request, int(counter.TrustFor.Seconds())
	if request.Value == "" {
		request = counter.Token{Value: c.Random.Text(), Life: resendWindow}
	}
	if at.Trusting {
		maxAge = 0
	}
	keys := append(make([]string, 0, 3+2*len(places)), c.keys.dirty(shard))
	args := append(make([]any, 0, 9+3*len(places)),
		string(at.Today), dirtyScore(), at.Now.Unix(), maxAge, request.Life.Milliseconds(), len(places))
	for i, place := range places {
		m, by := members[place], visits[place].By
		if first.Request.Value == "" {
			keys = append(keys, c.keys.counter(m), c.keys.resend(shard, request.Value+strconv.Itoa(i)))
		} else {
			keys = append(keys, c.keys.counter(m), c.keys.request(m, request.Value))
		}
		args = append(args, string(m), by.PC, by.Mobile)
	}
	if first.Visitor.Value != "" {
		keys = append(keys, c.keys.visitor(members[places[0]], first.Visitor.Value))
		args = append(args, first.Visitor.Life.Milliseconds())
		if first.VisitorLimit > 0 {
			keys = append(keys, c.keys.remembered(shard, first.Group, at.Today))
			args = append(args, first.VisitorLimit, daySeconds)
		}
	}
	return scriptCall{keys, args}
}

// decodeResult reads the script's reply for one counter. remembered is the number of visitors in the counter's shard,
// if this visit added one under a limit.
func decodeResult(key string, reply any) (_ counter.Result, remembered int64) {
	values, _ := reply.([]any)
	outcome, _ := values[0].(string)
	var n [8]int64
	for i, value := range values[1:] {
		n[i], _ = value.(int64)
	}
	count := counter.Count{Key: key, PC: n[0] + n[2], Mobile: n[1] + n[3], Other: n[4], Today: n[5] + n[6]}
	count.Total = count.PC + count.Mobile + count.Other
	return counter.Result{Outcome: counter.Outcome(outcome), Count: count}, n[7]
}
