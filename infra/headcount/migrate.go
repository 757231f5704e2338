package main

import (
	"context"
	"errors"
	"fmt"

	"headcount/shared/app/host"
	"headcount/shared/migrate/steps"
)

type migrateCmd struct{ output }

func (migrateCmd) Help() string {
	return `It brings what an earlier release stored up to date, and exits 0 once that is done. ` +
		`It is safe to repeat, to interrupt and to run under traffic.

It scans the table that the environment names, as serve does, and needs neither Redis nor keys.

Example:

  HEADCOUNT_TABLE=headcount headcount migrate`
}

func (c migrateCmd) Run(ctx context.Context) error {
	h, cloudErr := host.FromEnvironment(ctx)
	db, tableErr := h.Table()
	if err := errors.Join(tableErr, cloudErr); err != nil {
		return err
	}
	pages := progress(-1, "Pages of the table")
	report, err := steps.OfCounters(db, h.Now, h.Timing).Repeat(ctx, pages.step)
	_, pollsErr := steps.OfPolls(db, h.Now, h.Timing).Repeat(ctx, pages.step)
	pages.end()
	if err := errors.Join(err, pollsErr); err != nil {
		return fmt.Errorf("the migration of table %s stopped: %w\nWhat it did is kept; run it again to go on", db.Name(), err)
	}
	return show(c.output, report, func(t *table) {
		t.line("Checked " + plural(report.Counters, "counter") + ", and made " + plural(report.Updated, "update") +
			". The table is up to date.")
	})
}
