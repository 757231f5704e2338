package counters_test

import (
	"slices"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
)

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
	if len(g.Redis.Keys("*:changed")) > 0 {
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
	if got := g.totals(g.neighbour.Group).Total; !g.lost && got != g.neighbourVisits {
		g.t.Fatalf("the neighbour has %d visits, want %d", got, g.neighbourVisits)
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
