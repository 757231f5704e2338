package counters_test

import (
	"crypto/rand"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
)

func TestMain(m *testing.M) {
	testbed.SeedProperties(testbed.Crowd(30)) // Fewer runs on the slower stores.
	os.Exit(m.Run())
}

// Visits, flushes, bases and deletes take turns at the real stores one call at a time, while calls fail, are sent
// twice, and days end. A mirror follows the change feed meanwhile, and days are sealed.
func TestAnyInterleavingCountsEachVisitOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	rapid.Check(t, func(t *rapid.T) { play(t, s, false) })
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
}

// game is one run on one counter.
type game struct {
	site
	t        *rapid.T
	pick     func(n int) int
	id       counter.ID
	turn     int
	requests []*request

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
	g.id = counter.ID{Group: rand.Text(), Key: "/a"}
	g.mirror = s.newMirror(g.id.Group, 10)
	moves := slices.Concat(
		slices.Repeat([]func(){g.step}, 18), slices.Repeat([]func(){g.finishOne, g.startVisit}, 4),
		slices.Repeat([]func(){g.startFlush}, 3),
		[]func(){g.midnight, g.midnight, g.stall, g.startHistory, g.startBase, g.mirror.follow, g.keepLedger},
	)
	if rapid.Bool().Draw(t, "with deletes") {
		moves = append(moves, g.startDelete)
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
		stores := g.stores(task)
		service := &counter.Service{Cache: stores, Table: stores, Now: g.Now, Zone: time.UTC, Timing: g.Timing}
		for attempt(service) != nil {
			g.t.Logf("%s is sent again", kind)
		}
		r.end = g.turn
	})
	g.t.Logf("%d: %s begins", g.turn, kind)
	return r
}

func (g *game) stores(task *testbed.Task) stepped {
	stores := g.Apps[0].Counters
	return stepped{Cache: stores.Cache, Marks: stores.Cache, Table: stores.Table, task: task}
}

func (g *game) startVisit() {
	visit := counter.Visit{
		ID: g.id, By: []counter.Device{counter.PC, counter.Mobile}[g.pick(2)].Visits(1),
		Request: counter.Token{Value: rand.Text(), Life: time.Hour},
	}
	g.start("visit", func(s *counter.Service) error {
		_, err := s.Visit(g.t.Context(), visit)
		return err
	})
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
	// Listing 64 shards is slow in the embedded Redis, and there is one counter.
	var marks []counter.Mark
	if len(g.Redis.Keys("*:changed")) > 0 {
		marks = []counter.Mark{{ID: g.id, Since: time.Now(), Seen: time.Now()}}
	}
	g.start("flush", func(s *counter.Service) error {
		stores, _ := s.Cache.(stepped)
		stores.marks = marks
		flusher := &counter.Flusher{Cache: stores, Marks: stores, Table: stores, Now: g.Now, Writers: 1}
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
		visits = len(g.requests) + 100
	}
	g.forgotten, g.lost = g.forgotten+visits, true
	g.unsure += g.count("visit", func(r *request) bool { return r.end == unfinished })
	lose()
}

func (g *game) count(kind string, match func(*request) bool) (n int) {
	for _, r := range g.requests {
		if r.kind == kind && match(r) {
			n++
		}
	}
	return n
}

// checkTheTable holds that within an epoch no stored number ever goes down.
func (g *game) checkTheTable() {
	table := g.Apps[0].Counters.Table
	records, err := table.Load(g.t.Context(), g.id)
	testbed.Must(g.T, err)
	stored := records[g.id].State
	days, err := table.Days(g.t.Context(), g.id, stored.Epoch, "2027-03-01", "2027-05-31")
	testbed.Must(g.T, err)
	if i := slices.IndexFunc(days, func(d counter.Day) bool { return d.Date == stored.CurrentDay().Date }); i >= 0 {
		days[i].Split = days[i].Max(stored.CurrentDay().Split)
	} else {
		days = append(days, stored.Days...)
	}
	if stored.Epoch <= g.lastStored.Epoch {
		lowered := stored.Epoch < g.lastStored.Epoch || stored.Counted.Max(g.lastStored.Counted) != stored.Counted
		for _, last := range g.lastDays {
			lowered = lowered || !slices.ContainsFunc(days, func(d counter.Day) bool {
				return d.Date == last.Date && d.Max(last.Split) == d.Split
			})
		}
		if lowered {
			g.t.Fatalf("the table went from %+v %v to %+v %v", g.lastStored, g.lastDays, stored, days)
		}
	}
	g.lastStored, g.lastDays = stored, days
}

func (g *game) checkTheEnd() {
	g.startFlush()
	g.finishRequests()
	if marks := g.Redis.Keys("*:changed"); len(marks) > 0 {
		g.t.Fatal("a flush that ran alone left the counter pending")
	}
	visits, days := int(g.lastStored.Counted.Sum()), int(sum(g.lastDays))
	// A visit that overlaps a delete may fall on either side of it.
	least := g.count("visit", func(v *request) bool {
		return g.count("delete", func(d *request) bool { return d.end > v.start }) == 0
	})
	most := g.count("visit", func(v *request) bool {
		return g.count("delete", func(d *request) bool { return d.start > v.end }) == 0
	})
	if visits < least-g.forgotten || visits > most+g.unsure {
		g.t.Fatalf("%d visits are stored; want %d to %d, less %d forgotten and plus %d unsure", visits, least, most,
			g.forgotten, g.unsure)
	}
	if days < visits || days > visits && !g.lost || days > most+g.unsure {
		g.t.Fatalf("the days have %d visits, and the total %d", days, visits)
	}
	if bases := g.possibleBases(); !slices.Contains(bases, g.lastStored.Base.Other) {
		g.t.Fatalf("the base is %d, want one of %v", g.lastStored.Base.Other, bases)
	}
	stored := g.lastStored.Count(g.id.Key, counter.DateOf(g.Now()))
	live := testbed.Decode[counterapi.Counts](g.Backend("GET /v1/counters/"+g.id.Group+"?key="+g.id.Key, "")).Counters
	if !g.lost && !slices.Equal(live, []counter.Count{stored}) {
		g.t.Fatalf("the live count is %+v, and the stored one %+v", live, g.lastStored)
	}
	g.checkTheGroup()
}

// possibleBases lists the base of each edit that no other edit came wholly after.
func (g *game) possibleBases() (bases []int64) {
	edits := append(slices.Clone(g.requests), &request{kind: "base"})
	edits = slices.DeleteFunc(edits, func(r *request) bool { return r.kind != "base" && r.kind != "delete" })
	for _, edit := range edits {
		if !slices.ContainsFunc(edits, func(later *request) bool { return later.start > edit.end }) {
			bases = append(bases, edit.base)
		}
	}
	return bases
}

func sum(days []counter.Day) (visits int64) {
	for _, d := range days {
		visits += d.Sum()
	}
	return visits
}
