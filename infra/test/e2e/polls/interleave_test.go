package polls_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"headcount/infra/test/booth"
	"headcount/infra/test/testbed"
	"headcount/shared/app"
)

// mix says what happens in a history.
type mix struct {
	name string
	// rules draws the poll's definition, and acts lists kinds, each as often as it should come.
	rules func(roll func(int) int) rules
	acts  string
	// faults lets replies get lost, and requests die.
	faults bool
}

const (
	voting    = "cast,cast,cast,cast,cast,cast,cast,cast,withdraw,withdraw,withdraw,ballot,ballot,status,"
	policing  = "revoke,release,release,erase,unbar,"
	paying    = "confirm,confirm,confirm,tick,tick,tick,tasks,tasks,"
	amending  = "resize,resize,raise a,add c,lengthen,"
	closing   = "close,reopen,reopen,"
	recoding  = "add code,add code,remove code,"
	recreated = "delete,create,create,create,"
)

func plainRules(roll func(int) int) rules {
	return rules{capacity: 2 + roll(3), capOfA: 1 + roll(2), stayOpen: roll(2) == 0, quiet: roll(3) == 0}
}

func listRules(roll func(int) int) rules {
	return rules{capacity: 1 + roll(3), capOfA: 1, waitlist: 2 + roll(2), stayOpen: roll(3) > 0, codes: roll(4) == 0}
}

func partyRules(roll func(int) int) rules {
	return rules{capacity: 3 + roll(3), capOfA: 2 + roll(2), waitlist: 3 * min(roll(4), 1), maxSeats: 3,
		stayOpen: roll(4) > 0}
}

func saleRules(roll func(int) int) rules {
	r := []func(func(int) int) rules{plainRules, listRules, partyRules, partyRules}[roll(4)](roll)
	r.holdSeconds, r.codes = []int{8, 8, 40}[roll(3)], roll(2) == 0
	return r
}

var mixes = []mix{
	{"a plain poll", plainRules, voting + policing + amending + closing, true},
	{"a list", listRules, voting + policing + amending + recoding, true},
	{"parties", partyRules, voting + voting + policing + amending, true},
	{"a sale", saleRules, voting + paying + "release," + recoding, true},
	{"a sale that is closed and opened", saleRules, voting + paying + closing + closing + "revoke,resize,", true},
	{"everything", saleRules, voting + paying + policing + amending + closing + recoding, true},
	{"everything without faults", saleRules, voting + paying + policing + amending + closing + recoding, false},
	{"a poll that is made again", saleRules, voting + paying + amending + recreated, true},
}

// draw makes an act of some kind for a voter, from what that voter has been shown.
func (h *history) draw(roll func(int) int, kind string, voter int) *act {
	h.mu.Lock()
	defer h.mu.Unlock()
	recall := func(wanted func(member) bool) member {
		seen := slices.DeleteFunc(slices.Clone(h.seen[voter]), func(m member) bool { return !wanted(m) })
		if len(seen) == 0 {
			return member{}
		}
		return seen[len(seen)-1-max(0, roll(4)-2)*roll(len(seen))]
	}
	a := &act{kind: kind, voter: voter}
	if a.is("cast,withdraw") && roll(3) == 0 {
		saw := recall(func(m member) bool { return m.tag != "" })
		a.tag, a.tagOfAStranger = saw.tag, saw.state == ""
	}
	count := func(kind string) int {
		return len(slices.DeleteFunc(slices.Clone(h.acts), func(a *act) bool { return a.kind != kind }))
	}
	switch kind {
	case "cast":
		a.choice = []string{"a", "a", "b", "b", "b", "c"}[roll(5+min(count("add c"), 1))]
		a.wait = h.rules.waitlist > 0 && roll(2) == 0
		if h.rules.maxSeats > 1 {
			a.number = roll(h.rules.maxSeats + 1)
		}
	case "confirm", "release":
		if a.receipt = recall(member.hasBallot).receipt; a.receipt == "" {
			a.kind, a.choice = "cast", "b"
		}
	case "erase":
		if count("erase") >= 3 {
			a.kind = "ballot"
		}
	case "resize", "raise a", "add c", "lengthen":
		a.number = map[string]int{
			"resize": h.rules.capacity - 1, "raise a": h.rules.capOfA, "lengthen": h.rules.waitlist,
		}[kind] + roll(4)
		a.number = max(a.number, 1)
	case "add code", "remove code":
		// Each code is uploaded once, and removed only after that.
		if a.number = int(h.turns)*crowd + 2 + voter; kind == "remove code" {
			uploads := slices.DeleteFunc(slices.Clone(h.acts), func(a *act) bool { return a.kind != "add code" })
			a.number = append(uploads, &act{number: -1})[roll(len(uploads)+1)].number
		}
		if !h.rules.codes {
			a.kind, a.number = "ballot", 0
		}
	}
	return a
}

func (m mix) kind(roll func(int) int) string {
	kinds := strings.Split(strings.TrimSuffix(m.acts, ","), ",")
	return kinds[roll(len(kinds))]
}

// Requests take turns at the table, one call at a time. That reaches orders which a rush would hardly ever produce.
func TestAnyInterleavingMatchesTheSequentialModel(t *testing.T) {
	t.Parallel()
	for i, m := range mixes {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			round := 0
			rapid.Check(t, func(seeds *rapid.T) {
				// A seed cannot be shrunk, so a failure is the subtest's. Its report ends at the first wrong answer.
				round++
				roll := testbed.Dice(rapid.Uint64().Draw(seeds, "seed") + uint64(i)<<48 + uint64(round)<<32)
				t.Run(fmt.Sprint(round), func(t *testing.T) {
					s := booth.NewStack(t)
					s.SetTime(booth.Opening)
					h := newHistory(s, "p", m.rules(roll))
					synctest.Test(t, func(t *testing.T) { newScheduler(t, h, m, roll).play() })
					h.check()
				})
			})
		})
	}
}

// running is a request that is under way. It makes no call until the history has stalledUntil acts.
type running struct {
	*request
	act          *act
	stalledUntil int
}

// maxDeaths bounds the deaths between two rests. Each leaves it open whether and when its request took effect, which
// multiplies the states that the check must follow.
const maxDeaths = 2

// scheduler plays one history.
type scheduler struct {
	*history
	mix       mix
	roll      func(int) int
	stepper   *stepper
	instances []*app.App
	launched  []*act
	underWay  []*running
	// rivals is what to send next for a voter whose request is stalled.
	rivals []act
	// deaths counts the requests that have died since the last rest.
	deaths int
}

func newScheduler(t *testing.T, h *history, m mix, roll func(int) int) *scheduler {
	steps := newStepper(t)
	instances := []*app.App{steps.instance(t, h.Stack), steps.instance(t, h.Stack)}
	return &scheduler{history: h, mix: m, roll: roll, stepper: steps, instances: instances}
}

func (s *scheduler) play() {
	s.start(s.instances[0])
	for range 5 {
		s.burst(4 + s.roll(8))
		switch instance := s.instances[s.roll(2)]; {
		case s.deaths == 0:
			s.run(instance, act{kind: "tally"}, act{kind: "settled"})
		case s.deaths >= maxDeaths || s.roll(3) == 0:
			s.rest(instance)
			s.deaths = 0
		}
	}
	s.end(s.instances[0])
}

// burst sends some requests, a few at a time, and returns when all have ended.
func (s *scheduler) burst(requests int) {
	const patience = 40
	for idle := 0; requests > 0 || len(s.underWay) > 0; {
		free := slices.DeleteFunc(slices.Clone(s.underWay), func(r *running) bool { return r.stalledUntil > len(s.acts) })
		switch {
		case requests > 0 && len(s.underWay) < 4 && len(free) <= s.roll(3):
			s.launch()
			requests--
		case len(free) == 0 || idle > patience && len(free) < len(s.underWay):
			s.underWay[s.roll(len(s.underWay))].stalledUntil = 0
		default:
			if idle++; s.proceed(free[s.roll(len(free))]) && len(free) == len(s.underWay) {
				idle = 0
			}
		}
		s.underWay = slices.DeleteFunc(s.underWay, func(r *running) bool { return r.done() })
	}
}

func (s *scheduler) launch() {
	next := act{kind: s.mix.kind(s.roll), voter: s.roll(actors)}
	if len(s.rivals) > 0 {
		next, s.rivals = s.rivals[0], s.rivals[1:]
	}
	if next.kind == "tick" {
		// No request lives as long as it takes for a task that it left to fall due.
		outlives := func(r *running) bool { return s.seconds(s.Now())-r.act.clock.from > 12 }
		if !slices.ContainsFunc(s.underWay, outlives) {
			s.Advance(time.Duration(4+4*s.roll(2)) * time.Second)
		}
		return
	}
	a, instance := s.draw(s.roll, next.kind, next.voter), s.instances[s.roll(2)]
	s.launched = append(s.launched, a)
	work := func(ctx context.Context) { s.send(ctx, instance, a) }
	s.underWay = append(s.underWay, &running{act: a, request: s.stepper.start(work)})
}

// proceed lets a request make a few calls. If it is pausing, a little time passes instead.
func (s *scheduler) proceed(r *running) (called bool) {
	if len(r.waiting()) == 0 {
		time.Sleep(25 * time.Millisecond)
		synctest.Wait()
		return false
	}
	for turns := 1 + s.roll(6); turns > 0 && len(r.waiting()) > 0 && r.stalledUntil <= len(s.acts); {
		call := r.waiting()[s.roll(len(r.waiting()))]
		if s.roll(len(r.waiting())) == 0 {
			turns--
		}
		if call.writes() && s.roll(8) == 0 {
			s.stall(r)
			break
		}
		f := s.fateOf(r.act, call)
		if f == losesItsReply {
			if r.act.resent = true; s.roll(2) == 0 {
				s.stall(r)
			}
		}
		if f == isTheLast {
			s.deaths++
		}
		r.take(call, f)
	}
	return true
}

// stall holds a request back for some acts, which are likely to be about the same voter.
func (s *scheduler) stall(r *running) {
	r.stalledUntil = len(s.acts) + 1 + s.roll(4)
	for range s.roll(3) {
		kind := s.mix.kind(s.roll)
		if s.roll(2) == 0 {
			kind = []string{"withdraw", "withdraw", "erase", "cast", "ballot"}[s.roll(5)]
		}
		s.rivals = append(s.rivals, act{kind: kind, voter: r.act.voter})
	}
}

func (s *scheduler) fateOf(a *act, call *tableCall) fate {
	// Once a voter's item has been removed, only the token can stop a second send, and DynamoDB keeps it for ten minutes.
	removes := func(other *act) bool {
		return other.is("erase,unbar") && other.voter == a.voter && (other.answered == 0 || other.answered > a.sent)
	}
	switch die := s.roll(40); {
	case call.isResend() && die < 24 && !slices.ContainsFunc(s.launched, removes):
		return isForgotten
	case call.isResend():
		return succeeds
	case call.operation == "BatchGetItem" && die < 16:
		return isSplit
	case call.operation == "TransactWriteItems" && die == 0:
		return conflicts
	case !s.mix.faults || !call.writes():
		return succeeds
	case die < 3 && s.deaths < maxDeaths:
		return isTheLast
	case die < 10:
		return losesItsReply
	}
	return succeeds
}

// Voters act all at once, under DynamoDB's conflicts and lost replies.
func TestConcurrentHistoriesMatchTheSequentialModel(t *testing.T) {
	t.Parallel()
	for i, m := range mixes[:6] {
		t.Run(m.name, func(t *testing.T) {
			s := booth.NewStack(t)
			s.SetTime(booth.Opening)
			h := newHistory(s, "p", m.rules(testbed.Dice(uint64(i))))
			h.start(s.Apps[0])
			h.LoseReplies()
			for round := range 4 {
				testbed.AtOnce(actors-1, func(v int) bool {
					roll := testbed.Dice(uint64(i<<16 + round<<8 + v))
					for range 2 {
						a := h.draw(roll, m.kind(roll), v)
						a.resent = true
						if a.kind != "tick" {
							h.send(t.Context(), s.Apps[v%2], a)
						}
					}
					return true
				})
				s.Advance(3 * time.Second)
			}
			h.Dynamo.Intercept(nil)
			h.Dynamo.Model(false)
			h.end(s.Apps[0])
			h.check()
		})
	}
}
