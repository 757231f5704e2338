package main

import (
	"context"
	"fmt"
	"strings"

	"headcount/infra/headcount/internal/backup"
)

type repairCmd struct {
	onTable
	output
}

func (repairCmd) Help() string {
	return `It recomputes each poll's seats, tallies, queues and codes from its ballots, and each group's figures from ` +
		`its counters. Run it after a point-in-time restore, which can cut a transaction in two. It writes only what ` +
		`is wrong, and is safe to repeat.

Stop the service first: a ballot that is cast meanwhile would not be counted.

Example:

  HEADCOUNT_TABLE=headcount-restored headcount repair`
}

func (c repairCmd) Run(ctx context.Context) error {
	var repaired backup.Repaired
	err := c.run(ctx, writes, func(table backup.Table) (err error) {
		repaired, err = table.Repair(ctx)
		return err
	})
	if err != nil {
		return err
	}
	err = show(c.output, repaired, func(t *table) {
		for _, poll := range repaired.RepairedPolls {
			t.line("Repaired poll " + poll.ID + ".")
			for _, note := range poll.Notes {
				t.line("  " + note)
			}
		}
		t.line("Checked " + plural(repaired.Polls, "poll") + " and " + plural(repaired.Counters, "counter") +
			", and made " + plural(repaired.Writes, "correction") + ".")
	})
	if len(repaired.Conflicts) > 0 {
		return fmt.Errorf("%s\nAll else is repaired. Raise the capacity or release a ballot, and repair again",
			strings.Join(repaired.Conflicts, "\n"))
	}
	return err
}
