package countertable_test

import (
	"errors"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/counter/countertable"
	"headcount/shared/counter/ledger"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/task"
)

var (
	id   = counter.ID{Group: "blog", Key: "/a #b"}
	noon = time.UnixMilli(1_803_902_400_000)
)

func newTable(t *testing.T) *countertable.Table {
	t.Helper()
	return countertable.New(testbed.NewPolls(t).Apps[0].Table)
}

func wantStale(t *testing.T, what string, err error) {
	t.Helper()
	if !errors.Is(err, fault.ErrStale) {
		t.Errorf("%s: got %v, want a failed condition", what, err)
	}
}

func TestACounterIsReplacedOnlyAsItWasRead(t *testing.T) {
	t.Parallel()
	table := newTable(t)
	record := func() counter.Record {
		days := []counter.Day{{Date: "2027-03-01", Split: counter.Split{PC: 1}}}
		state := counter.State{Counted: counter.Split{PC: 1}, Days: days}
		return counter.Record{ID: id, State: state, Baseline: counter.DayBaseline{Day: "2027-03-01"}}
	}
	testbed.Must(t, table.Save(t.Context(), counter.Record{}, record()))
	for what, misread := range map[string]func(*counter.Record){
		"epoch":        func(r *counter.Record) { r.Epoch++ },
		"pc":           func(r *counter.Record) { r.Counted.PC++ },
		"mobile":       func(r *counter.Record) { r.Counted.Mobile++ },
		"base":         func(r *counter.Record) { r.BaseVersion++ },
		"no day":       func(r *counter.Record) { r.Days = nil },
		"date":         func(r *counter.Record) { r.Days[0].Date = "2027-03-02" },
		"day's pc":     func(r *counter.Record) { r.Days[0].PC++ },
		"day's mobile": func(r *counter.Record) { r.Days[0].Mobile++ },
		"no baseline":  func(r *counter.Record) { r.Baseline.Day = "" },
		"baseline":     func(r *counter.Record) { r.Baseline.Day = "2027-03-02" },
	} {
		read := record()
		misread(&read)
		wantStale(t, what, table.Save(t.Context(), read, record()))
	}
	testbed.Must(t, table.Save(t.Context(), record(), record()))
}

func TestARowNeverGoesBackInAnyPart(t *testing.T) {
	t.Parallel()
	table := newTable(t)
	stored := ledger.Row{
		Place: ledger.Place{ID: id, Date: "2027-03-01"}, Epoch: 1, Visits: counter.Split{PC: 1, Mobile: 1},
		Revision: ledger.Revision{Epoch: 1, Step: 2}, Stamp: noon,
	}
	testbed.Must(t, table.SaveRow(t.Context(), stored))
	for what, earlier := range map[string]func(*ledger.Row){
		"epoch":          func(r *ledger.Row) { r.Epoch, r.Visits.PC = 0, 9 },
		"pc":             func(r *ledger.Row) { r.Visits.PC-- },
		"mobile":         func(r *ledger.Row) { r.Visits.Mobile-- },
		"change's epoch": func(r *ledger.Row) { r.Revision = ledger.Revision{Step: 9} },
		"step":           func(r *ledger.Row) { r.Revision.Step-- },
		"stamp":          func(r *ledger.Row) { r.Stamp = noon.Add(-time.Millisecond) },
	} {
		row := stored
		earlier(&row)
		wantStale(t, what, table.SaveRow(t.Context(), row))
	}
	stored.Epoch, stored.Visits, stored.Revision = 2, counter.Split{}, ledger.Revision{Epoch: 2}
	testbed.Must(t, table.SaveRow(t.Context(), stored))
}

func TestOpeningsAndSealingsOfADayExcludeEachOther(t *testing.T) {
	t.Parallel()
	table, ctx := newTable(t), t.Context()
	group, day := ledger.Group{ID: "blog"}, ledger.Day{Group: "blog", Date: "2027-03-01", OpenedAt: noon}
	wantStale(t, "renewing a day that was never opened", table.RenewDay(ctx, day))
	testbed.Must(t, table.OpenDay(ctx, group, day, noon))
	wantStale(t, "the group's sums from before the opening", table.SaveGroup(ctx, group))
	testbed.Must(t, table.RenewDay(ctx, day))
	wantStale(t, "an earlier opening", table.RenewDay(ctx, ledger.Day{Group: "blog", Date: day.Date}))
	day.Sealed, day.Version = true, 1
	wantStale(t, "a sealing from before the renewal", table.SealDay(ctx, day))
	day.Version = 2
	testbed.Must(t, table.SealDay(ctx, day))
	wantStale(t, "renewing a sealed day, which needs a task", table.RenewDay(ctx, day))
}

func TestAnIntentKeepsItsCountersUntilItIsDropped(t *testing.T) {
	t.Parallel()
	table := newTable(t)
	intent := counter.Intent{ID: "i", Since: noon, Counters: []counter.ID{id, {Group: "shop", Key: " 글\u2028 "}}}
	for _, c := range []struct {
		err  func() error
		want []counter.Intent
	}{
		{func() error { return table.SaveIntent(t.Context(), intent) }, []counter.Intent{intent}},
		{func() error { return table.DropIntent(t.Context(), intent) }, []counter.Intent{}},
	} {
		testbed.Must(t, c.err())
		intents, err := table.Intents(t.Context())
		testbed.Must(t, err)
		testbed.Equal(t, "intents", intents, c.want)
	}
}

func TestADumpLeavesOutOnlyWhatARebuildMakes(t *testing.T) {
	t.Parallel()
	taskOf := func(kind task.Kind) dynamo.Key { return task.Put(task.Task{Kind: kind, Subject: "seal-day"}).Key }
	for key, want := range map[dynamo.Key]bool{
		{PK: "counters#blog#01"}: true, {PK: "days#blog#/a"}: true, {PK: "ledger#blog#2027-03-01#01"}: true,
		{PK: "polls#01"}: true, taskOf(task.ExpireHold): true,
		{PK: "ledger-days#blog"}: false, {PK: "counter-groups"}: false, {PK: "migration"}: false,
		taskOf(task.SealDay): false, taskOf(task.FinishFlush): false,
	} {
		testbed.Equal(t, key.PK+" "+key.SK, countertable.InDump(key), want)
	}
}
