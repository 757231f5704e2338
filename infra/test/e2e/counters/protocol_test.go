package counters_test

import (
	"crypto/rand"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"headcount/infra/test/testbed"
	"headcount/shared/app/counting"
	"headcount/shared/counter"
	"headcount/shared/counter/ledger"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
)

func TestMain(m *testing.M) {
	testbed.SeedProperties(testbed.Crowd(30)) // Fewer runs on the slower stores.
	os.Exit(m.Run())
}

// Visits, batches, flushes, bases and deletes take turns at the real stores one call at a time, while calls fail, are
// sent twice, and days end. A mirror follows the change feed meanwhile, and days are sealed.
func TestAnyInterleavingCountsEachVisitOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	rapid.Check(t, func(t *rapid.T) { play(t, s, false) })
	report, err := counting.Rebuild(t.Context(), s.Host(), s.Apps[0].Table, func(int) {})
	testbed.Must(t, err)
	testbed.Equal(t, "what a rebuild finds wrong afterwards", report.Repaired, 0)
}

// The same, while Redis is also emptied and rewound.
func TestAnyLossOfRedisCostsOnlyWhatItForgot(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	rapid.Check(t, func(t *rapid.T) { play(t, s, true) })
}

const (
	turns      = 100
	unfinished = math.MaxInt
)

// request is one caller's request, with the turns at which it began and ended.
type request struct {
	kind       string
	start, end int
	task       *testbed.Task
	base       int64
	// visits is what a visit or a batch adds to the counter.
	visits int
}

// game is one run on one counter. A batch also visits a neighbour, in a group of its own.
type game struct {
	site
	t               *rapid.T
	pick            func(n int) int
	id              counter.ID
	neighbour       counter.ID
	neighbourVisits int64
	turn            int
	requests        []*request

	// forgotten bounds the visits that Redis has lost, and unsure those that
	// may be sent again after their ids were lost.
	forgotten, unsure int
	lost              bool
	rewind            func()
	snapshotAt        int

	lastStored counter.State
	lastDays   []counter.Day
	mirror     *mirror
}

func play(t *rapid.T, s site, lossy bool) {
	s.Redis.Empty()
	s.SetTime("2027-03-01T12:00:00Z")
	g := &game{site: s, t: t, pick: testbed.Dice(rapid.Uint64().Draw(t, "schedule"))}
	g.id = counter.ID{Group: g.newGroup(), Key: "/a"}
	g.neighbour = counter.ID{Group: g.newGroup(), Key: "/b"}
	g.mirror = s.newMirror(g.id.Group, 10)
	moves := slices.Concat(
		slices.Repeat([]func(){g.step}, 18), slices.Repeat([]func(){g.finishOne, g.startVisit}, 4),
		slices.Repeat([]func(){g.startFlush}, 3),
		[]func(){g.midnight, g.midnight, g.stall, g.startHistory, g.startBase, g.mirror.follow, g.keepLedger},
		[]func(){g.startBatch, g.startBatch},
	)
	if rapid.Bool().Draw(t, "with deletes") {
		moves = append(moves, g.startDelete)
	}
	if rapid.Bool().Draw(t, "with a long pause") {
		moves = append(moves, sync.OnceFunc(func() { g.Advance(9 * day) }))
	}
	if lossy {
		moves = append(moves, g.empty, g.snapshot, g.failOver, g.crash)
	}
	for g.turn = 1; g.turn <= turns; g.turn++ {
		moves[g.pick(len(moves))]()
	}
	g.finishRequests()
	// Any later flush of the counter mends its row, so a crash shows only if it comes last.
	if lossy && g.pick(2) == 0 {
		g.startVisit()
		g.finishRequests()
		g.crash()
		g.finishRequests()
	}
	g.checkTheEnd()
}

// start begins a request which, as the contract asks, is repeated until it succeeds.
func (g *game) start(kind string, attempt func(*counter.Service) error) *request {
	r := &request{kind: kind, start: g.turn, end: unfinished}
	g.requests = append(g.requests, r)
	r.task = testbed.StartTask(func(task *testbed.Task) {
		direct := g.Apps[0].Counters
		stores := stepped{Cache: direct.Cache, Table: direct.Table, task: task}
		service := &counter.Service{
			Cache: stores, Table: stores, Ledger: &ledger.Writer{Table: stores, Now: g.Now}, Now: g.Now, Zone: time.UTC,
			Timing: fault.Timing{TableCall: time.Hour},
		}
		for attempt(service) != nil {
			g.t.Logf("%s is sent again", kind)
		}
		r.end = g.turn
	})
	g.t.Logf("%d: %s begins", g.turn, kind)
	return r
}

func (g *game) someVisits() counter.Split {
	return []counter.Device{counter.PC, counter.Mobile}[g.pick(2)].Visits(int64(1 + g.pick(3)))
}

func (g *game) startVisit() {
	visit := counter.Visit{ID: g.id, By: g.someVisits(), Request: counter.Token{Value: rand.Text(), Life: time.Hour}}
	g.start("visit", func(s *counter.Service) error {
		_, err := s.Visit(g.t.Context(), visit)
		return err
	}).visits = int(visit.By.Sum())
}

// startBatch names the counter twice, and the neighbour before or between, so a failure can leave either uncounted.
func (g *game) startBatch() {
	key := counter.Token{Value: rand.Text(), Life: time.Hour}
	first, second, other := g.someVisits(), g.someVisits(), g.someVisits()
	batch := slices.Insert([]counter.Visit{{ID: g.id, By: first, Request: key}, {ID: g.id, By: second, Request: key}},
		g.pick(2), counter.Visit{ID: g.neighbour, By: other, Request: key})
	g.neighbourVisits += other.Sum()
	g.start("visit", func(s *counter.Service) error {
		_, err := s.VisitAll(g.t.Context(), batch)
		return err
	}).visits = int(first.Sum() + second.Sum())
}

func (g *game) startBase() {
	base := int64(g.turn)
	g.start("base", func(s *counter.Service) error {
		_, err := s.SetBase(g.t.Context(), g.id, counter.Base{Other: base})
		return err
	}).base = base
}

func (g *game) startDelete() {
	g.start("delete", func(s *counter.Service) error { return s.Delete(g.t.Context(), g.id) })
}

// startFlush begins a flush, which the first call that fails kills.
func (g *game) startFlush() {
	// Listing 64 shards is slow in the embedded Redis, and there are two counters at most.
	var dirty []counter.DirtyEntry
	for _, id := range []counter.ID{g.id, g.neighbour} {
		if len(g.Redis.Keys(fmt.Sprintf("*{%02d}*:changed", name.Shard(id.Group+":"+id.Key, 64)))) > 0 {
			dirty = append(dirty, counter.DirtyEntry{ID: id, Since: time.Now(), Seen: time.Now()})
		}
	}
	g.start("flush", func(s *counter.Service) error {
		stores, _ := s.Cache.(stepped)
		stores.dirty = dirty
		flusher := &counter.Flusher{Cache: stores, Table: stores, Ledger: s.Ledger, Now: g.Now, Writers: 1}
		_, _ = flusher.Flush(g.t.Context())
		return nil
	})
}

// startHistory checks that a read of the days misses nothing that was stored before it.
func (g *game) startHistory() {
	epoch, before := g.lastStored.Epoch, sum(g.lastDays)
	g.start("history", func(s *counter.Service) error {
		days, err := s.History(g.t.Context(), counter.Backend, g.id, "2027-03-01", "2027-05-31")
		if err == nil && g.lastStored.Epoch == epoch && sum(days) < before {
			g.t.Errorf("history has %d visits, and the table had %d", sum(days), before)
		}
		return err
	})
}

func (g *game) running() []*request {
	return slices.DeleteFunc(slices.Clone(g.requests), func(r *request) bool { return r.task.Done() })
}

func (g *game) step() {
	steps := append(slices.Repeat([]testbed.Step{testbed.Succeed}, 5), testbed.Refuse, testbed.LoseReply,
		testbed.SendTwice)
	if running := g.running(); len(running) > 0 {
		r, step := running[g.pick(len(running))], steps[g.pick(len(steps))]
		g.t.Logf("%d: the %s of turn %d takes step %d", g.turn, r.kind, r.start, step)
		r.task.Take(step)
		g.checkTheTable()
	}
}

func (g *game) finishOne() {
	if running := g.running(); len(running) > 0 {
		r := running[g.pick(len(running))]
		g.t.Logf("%d: the %s of turn %d runs to its end", g.turn, r.kind, r.start)
		r.task.Finish()
		g.checkTheTable()
	}
}

func (g *game) finishRequests() {
	for _, r := range g.requests {
		g.turn++
		if !r.task.Done() {
			r.task.Finish()
			g.checkTheTable()
		}
	}
}

func (g *game) midnight() { g.Advance(day) }

func (g *game) snapshot() { g.rewind, g.snapshotAt = g.Redis.Snapshot(), g.turn }

func (g *game) failOver() {
	if g.rewind != nil {
		g.lose(g.snapshotAt, g.count("visit", func(r *request) bool { return r.end > g.snapshotAt }), g.rewind)
	}
}

// empty costs only the unflushed visits, unless a seeding that is in flight then
// brings an old count back.
func (g *game) empty() {
	cached, err := g.Apps[0].Counters.Cache.Read(g.t.Context(), g.id)
	testbed.Must(g.T, err)
	live := cached[g.id].Counted
	forgotten := live.Max(g.lastStored.Counted).Sum()
	if len(g.running()) == 0 {
		forgotten -= g.lastStored.Counted.Sum()
	}
	g.lose(g.turn, int(forgotten), g.Redis.Empty)
}

func (g *game) lose(since, visits int, lose func()) {
	g.t.Logf("%d: Redis goes back to turn %d and forgets up to %d", g.turn, since, visits)
	for _, r := range g.requests {
		if r.end > since {
			since = min(since, r.start)
		}
	}
	// Going back to before a delete also loses the visits until the next flush.
	if g.count("delete", func(r *request) bool { return r.end > since }) > 0 {
		visits = math.MaxInt32
	}
	g.forgotten, g.lost = g.forgotten+visits, true
	g.unsure += g.count("visit", func(r *request) bool { return r.end == unfinished })
	lose()
}

// count adds up the visits of the requests that match, or counts those of another kind.
func (g *game) count(kind string, match func(*request) bool) (n int) {
	for _, r := range g.requests {
		if r.kind == kind && match(r) {
			n += max(1, r.visits)
		}
	}
	return n
}

// newGroup is a name that no earlier game has used, and that a seed repeats.
func (g *game) newGroup() string { return g.Host().Random.Text() }
