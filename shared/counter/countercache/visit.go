package countercache

import (
	"context"
	"crypto/rand"
	_ "embed"
	"sync"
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

// visitReply is what the visit script answers.
type visitReply struct {
	outcome        counter.Outcome
	counted, today counter.Split
	base           counter.Base
	// remembered is the number of visitors in the counter's shard, if this visit added one under a limit.
	remembered int64
}

// Visit implements counter.Cache. The state it returns has only what a Count needs.
func (c *Cache) Visit(
	ctx context.Context, visit counter.Visit, today counter.Date,
) (_ counter.Outcome, _ counter.State, err error) {
	var reply visitReply
	if c.shared != nil && visit.Request.Value == "" && visit.Visitor.Value == "" {
		reply, err = c.visitTogether(ctx, visit, today)
	} else {
		reply, err = c.sendVisits(ctx, time.Now(), visit, today, 1)
	}
	if reply.remembered > 0 {
		c.countVisitor(ctx, visit, today, reply.remembered)
	}
	days := []counter.Day{{Date: today, Split: reply.today}}
	return reply.outcome, counter.State{Counted: reply.counted, Base: reply.base, Days: days}, err
}

// sendVisits counts a visit n times in one call.
func (c *Cache) sendVisits(
	ctx context.Context, arrived time.Time, visit counter.Visit, today counter.Date, n int64,
) (visitReply, error) {
	m := memberOf(visit.ID)
	keys := append(make([]string, 0, 5), c.keys.counter(m), c.keys.marks(m.shard()))
	if visit.Request.Value == "" {
		keys, visit.Request.Life = append(keys, c.keys.resend(m, rand.Text())), resendWindow
	} else {
		keys = append(keys, c.keys.request(m, visit.Request.Value))
	}
	args := []any{string(m), string(visit.Device), string(today), markTime(), n, visit.Request.Life.Milliseconds()}
	if visit.Visitor.Value != "" {
		keys, args = append(keys, c.keys.visitor(m, visit.Visitor.Value)), append(args, visit.Visitor.Life.Milliseconds())
		if visit.VisitorLimit > 0 {
			keys = append(keys, c.keys.remembered(m.shard(), visit.Group, today))
			args = append(args, visit.VisitorLimit, daySeconds)
		}
	}
	values, err := c.runSince(ctx, arrived, visitScript, keys, args...).Slice()
	if err != nil {
		return visitReply{}, unavailable(err)
	}
	outcome, _ := values[0].(string)
	var numbers [8]int64
	for i, value := range values[1:] {
		numbers[i], _ = value.(int64)
	}
	return visitReply{
		outcome: counter.Outcome(outcome), counted: counter.Split{PC: numbers[0], Mobile: numbers[1]},
		base:  counter.Base{PC: numbers[2], Mobile: numbers[3], Other: numbers[4]},
		today: counter.Split{PC: numbers[5], Mobile: numbers[6]}, remembered: numbers[7],
	}, nil
}

// sharedVisits holds the latest call for each kind of visit that has one in flight.
type sharedVisits struct {
	mu    sync.Mutex
	calls map[visitKind]*sharedCall
}

type visitKind struct {
	counter.ID
	device counter.Device
	day    counter.Date
}

// sharedCall is one call of the visit script. Visits join it until it is sent, and then wait for done.
type sharedCall struct {
	visits int64
	sent   bool
	done   chan struct{}
	reply  visitReply
	err    error
}

// visitTogether counts a visit that has no idempotency key or visitor. If a call for the same kind of visit is in
// flight, all that arrive meanwhile go in the next one, which the first of them sends. A lone visit never waits.
func (c *Cache) visitTogether(ctx context.Context, visit counter.Visit, today counter.Date) (visitReply, error) {
	kind, arrived := visitKind{ID: visit.ID, device: visit.Device, day: today}, time.Now()
	call, ahead, place := c.shared.join(kind)
	if place == 1 {
		if ahead != nil {
			<-ahead.done
		}
		// The others must not fail because this caller hangs up. The call has a deadline of its own.
		call.reply, call.err = c.sendVisits(context.WithoutCancel(ctx), arrived, visit, today, c.shared.close(call))
		c.shared.finish(kind, call)
	} else {
		<-call.done
	}
	// Each is told the count as it was just after its own visit.
	reply, later := call.reply, call.visits-place
	if visit.Device == counter.PC {
		reply.counted.PC, reply.today.PC = reply.counted.PC-later, reply.today.PC-later
	} else {
		reply.counted.Mobile, reply.today.Mobile = reply.counted.Mobile-later, reply.today.Mobile-later
	}
	return reply, call.err
}

// join adds a visit to the call that has not been sent yet, and returns its place there, from 1. The first is also
// given the call in flight, if there is one.
func (s *sharedVisits) join(kind visitKind) (call, ahead *sharedCall, place int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	call = s.calls[kind]
	if call == nil || call.sent {
		call, ahead = &sharedCall{done: make(chan struct{})}, call
		s.calls[kind] = call
	}
	call.visits++
	return call, ahead, call.visits
}

// close lets no more visits join a call, and returns how many have.
func (s *sharedVisits) close(call *sharedCall) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	call.sent = true
	return call.visits
}

func (s *sharedVisits) finish(kind visitKind, call *sharedCall) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.calls[kind] == call {
		delete(s.calls, kind)
	}
	close(call.done)
}
