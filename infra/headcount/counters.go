package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"headcount/client"
	"headcount/infra/headcount/internal/transfer"
)

type countersCmd struct {
	Get     getCmd            `cmd:"" help:"Print live counts."`
	Count   countCmd          `cmd:"" help:"Count visits to a counter."`
	Top     topCmd            `cmd:"" help:"Print the most visited counters."`
	History historyCmd        `cmd:"" help:"Print the visits of a counter, or of a whole group, by day."`
	Totals  totalsCmd         `cmd:"" help:"Print the sums over a group's counters."`
	Groups  groupsCmd         `cmd:"" help:"List the groups."`
	Changes changesCmd        `cmd:"" help:"Print the counters that were stored or deleted since a cursor."`
	Export  exportCountersCmd `cmd:"" help:"Write every counter of a group as CSV."`
	Import  importCmd         `cmd:"" help:"Carry counts over from a CSV file."`
}

func (countersCmd) Help() string {
	return `Examples:

  headcount counters top blog
  headcount counters import blog views.csv --dry-run`
}

var countHeader = []string{"KEY", "TOTAL", "PC", "MOBILE", "OTHER", "TODAY"}

func countCells(c client.Count) []string {
	return []string{c.Key, number(c.Total), number(c.PC), number(c.Mobile), number(c.Other), number(c.Today)}
}

type getCmd struct {
	inGroup
	Keys []string `arg:"" name:"key" help:"The counters' keys."`
	output
}

func (getCmd) Help() string {
	return `A key that nobody has visited reads zero.

Example:

  headcount counters get blog /hello /about --json`
}

func (c getCmd) Run(ctx context.Context) error {
	group, err := c.open(ctx)
	if err != nil {
		return err
	}
	counts, err := client.Value(group.Read(ctx, c.Keys...))
	if err != nil {
		return err
	}
	return showList(c.output, "counters", counts, func(t *table) {
		t.row(countHeader...)
		for _, count := range counts {
			t.row(countCells(count)...)
		}
	})
}

type countCmd struct {
	inGroup
	Key    string `arg:"" help:"The counter's key."`
	By     int    `default:"1" placeholder:"N" help:"How many visits, up to 1,000,000; 1 by default."`
	Device string `enum:"pc,mobile" default:"pc" help:"Where they came from: ${enum}."`
	output
}

func (countCmd) Help() string {
	return `They count as today's visits. Each run counts again; to carry old counts over, use "counters import".

Example:

  headcount counters count blog /hello --by 25 --device mobile`
}

func (c countCmd) Run(ctx context.Context) error {
	if c.By < 1 {
		return errors.New("--by must be 1 or more")
	}
	group, err := c.open(ctx)
	if err != nil {
		return err
	}
	visited, err := client.Value(group.Count(ctx, client.Visit{Key: c.Key, Device: client.Device(c.Device), By: c.By}))
	if errors.Is(err, client.ErrUnknown) {
		return fmt.Errorf("the visits may have counted, so read the counter before you run this again: %w", err)
	} else if err != nil {
		return err
	}
	return show(c.output, visited, func(t *table) {
		t.row(countHeader...)
		t.row(countCells(visited.Count)...)
	})
}

type topCmd struct {
	inGroup
	Limit  int    `short:"n" default:"10" help:"How many to print."`
	From   string `placeholder:"DATE" help:"Rank by the visits from this day on; 6 days before --to by default."`
	To     string `placeholder:"DATE" help:"Rank by the visits up to and including this day; today by default."`
	Device string `enum:",pc,mobile" default:"" placeholder:"pc|mobile" help:"In a period, count only this device."`
	output
}

func (topCmd) Help() string {
	return `The counts are those of the last flush. With --from or --to it ranks a period of 31 days at most.

Examples:

  headcount counters top blog --limit 25
  headcount counters top blog --from 2027-03-01 --to 2027-03-07 --device mobile`
}

func (c topCmd) Run(ctx context.Context) error {
	if c.Limit < 1 {
		return errors.New("--limit must be 1 or more")
	}
	inPeriod := c.From != "" || c.To != ""
	if c.Device != "" && !inPeriod {
		return errors.New("--device ranks a period; add --from or --to")
	}
	group, err := c.open(ctx)
	if err != nil {
		return err
	}
	top, err := group.Top(ctx, client.Period{From: c.From, To: c.To}, client.Device(c.Device), c.Limit)
	if err != nil {
		return err
	}
	return showList(c.output, "counters", top, func(t *table) {
		switch {
		case len(top) == 0 && inPeriod:
			t.line("The group " + c.Group + " has no stored visits in that period.")
		case len(top) == 0:
			t.line("The group " + c.Group + " has no stored counters. A counter is listed from its first flush.")
		default:
			drawRanking(t, top, inPeriod)
		}
	})
}

func drawRanking(t *table, top []client.Entry, inPeriod bool) {
	row := func(place, visits string, cells []string) {
		if inPeriod {
			cells = slices.Concat(cells[:1], []string{visits}, cells[1:])
		}
		t.row(slices.Concat([]string{place}, cells)...)
	}
	row("#", "VISITS", countHeader)
	for i, entry := range top {
		row(number(i+1), number(entry.Visits), countCells(entry.Count))
	}
}

type historyCmd struct {
	inGroup
	Key  *string `arg:"" optional:"" help:"The counter's key. Without one, the whole group as of the last flush."`
	From string  `placeholder:"DATE" help:"The first day; 29 days before the last by default."`
	To   string  `placeholder:"DATE" help:"The last day, which is included; today by default."`
	output
}

func (historyCmd) Help() string {
	return `Days end in the deployment's time zone. It takes 366 days at most.

Example:

  headcount counters history blog /hello --from 2027-03-01 --to 2027-03-31`
}

func (c historyCmd) Run(ctx context.Context) error {
	group, err := c.open(ctx)
	if err != nil {
		return err
	}
	var days []client.Day
	period := client.Period{From: c.From, To: c.To}
	if c.Key == nil {
		days, err = group.TotalsHistory(ctx, period)
	} else {
		days, err = group.History(ctx, *c.Key, period)
	}
	if err != nil {
		return err
	}
	return showList(c.output, "days", days, func(t *table) {
		var most int64
		for _, day := range days {
			most = max(most, day.Total)
		}
		t.row("DATE", "TOTAL", "PC", "MOBILE")
		for _, day := range days {
			t.row(day.Date, number(day.Total), number(day.PC), number(day.Mobile), bar(day.Total, most))
		}
	})
}

// bar draws a share, and shows any that is above zero.
func bar[T int | int64](part, whole T) string {
	const width = 30
	if part <= 0 || whole <= 0 {
		return ""
	}
	return strings.Repeat("█", int((part*width+whole-1)/whole))
}

type exportCountersCmd struct {
	inGroup
	destination
	NoFlush bool `help:"Do not flush first, and so miss the newest counters. This works while Redis is down."`
	output
}

func (exportCountersCmd) Help() string {
	return `It flushes first, so that no counter is missed. The file holds counts and no history; ` +
		`"counters import" reads it. To move history too, use "dump".

Example:

  headcount counters export blog -o blog.csv`
}

func (c exportCountersCmd) Run(ctx context.Context) error {
	deployment, err := c.dialCounters(ctx)
	if err != nil {
		return err
	}
	group := deployment.Group(c.Group)
	if !c.NoFlush {
		if err := deployment.Flush(ctx); err != nil {
			return fmt.Errorf("the flush before the export failed: %w\n"+
				"Pass --no-flush to export the counters that are stored", err)
		}
	}
	counters := listing[client.Entry]{name: "counters", size: -1, items: group.All(ctx), csv: transfer.WriteCSV}
	return counters.export(c.output, c.destination)
}
