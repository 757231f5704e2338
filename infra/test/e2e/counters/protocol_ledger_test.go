package counters_test

import (
	"maps"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/app/counting"
	"headcount/shared/counter"
)

// These are the moves and checks of a game that concern the group's figures.

// stall lets more time pass than the change feed overlaps by.
func (g *game) stall() { g.Advance(2 * time.Minute) }

// crash kills a flush at some step and then empties Redis, which loses the dirty entry that would finish its work.
func (g *game) crash() {
	g.startFlush()
	flush := g.requests[len(g.requests)-1].task
	for steps := 3 + g.pick(4); steps > 0 && !flush.Done(); steps-- {
		flush.Take(testbed.Succeed)
	}
	if !flush.Done() {
		flush.Take([]testbed.Step{testbed.Refuse, testbed.LoseReply}[g.pick(2)])
	}
	g.checkTheTable()
	g.empty()
}

// keepLedger does the scheduled work on the ledger. That takes a writer who has been silent for minutes to have
// stopped, which a request that waits for its turn here has not.
func (g *game) keepLedger() {
	if len(g.running()) > 0 {
		return
	}
	g.t.Logf("%d: the ledger is recovered and sealed", g.turn)
	g.RunTasks()
}

func (g *game) checkTheGroup() {
	testbed.Must(g.T, counting.Keeper(g.Host(), g.Apps[0].Table).CatchUp(g.t.Context()))
	g.checkTotals("after a flush")
	g.Advance(20 * time.Minute)
	g.keepLedger()
	g.checkTotals("once sealed")

	g.mirror.follow()
	want := map[string]counter.Sums{}
	if g.lastStored.Exists() {
		want[g.id.Key] = g.lastStored.Sums()
	}
	if !maps.Equal(g.mirror.rows, want) {
		g.t.Fatalf("the mirror has %v, and the table %v", g.mirror.rows, want)
	}
	if g.lost {
		return
	}
	// The group keeps the finished days of a deleted counter, and the ranking does not.
	ours, groups := sum(g.lastDays), int64(0)
	for _, visits := range g.groupDays(g.id.Group, "from=2027-03-01&to=2027-05-31") {
		groups += visits
	}
	if groups < ours || groups > ours && g.lastStored.Epoch == 0 {
		g.t.Fatalf("the group's days have %d visits, and the counter's %d", groups, ours)
	}
	var ranked int64
	for _, entry := range g.ranking(g.id.Group, "from=2027-03-01&to=2027-03-31") {
		ranked += entry.Visits
	}
	if ranked != ours {
		g.t.Fatalf("the ranking has %d visits, and the counter's days %d", ranked, ours)
	}
}

func (g *game) checkTotals(when string) {
	if got, want := g.totals(g.id.Group), g.lastStored.Count("", counter.DateOf(g.Now())); got != want {
		g.t.Fatalf("%s the totals are %+v, and the one counter has %+v", when, got, want)
	}
}
