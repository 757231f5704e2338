package main

import (
	"context"
	"errors"

	"headcount/shared/app/host"
	"headcount/shared/app/upkeep"
)

type flushCmd struct{ output }

func (flushCmd) Help() string {
	return `It works on the stores that the environment names, as serve does, and needs no keys. It also runs the
tasks that are due, such as the expiry of holds. It exits 0 only if all that was pending at its start is stored.

Example:

  HEADCOUNT_TABLE=headcount HEADCOUNT_REDIS_URL=redis://localhost:6379 headcount flush`
}

func (c flushCmd) Run(ctx context.Context) error {
	h, cloudErr := host.FromEnvironment(ctx)
	job, err := upkeep.Open(ctx, h)
	if err := errors.Join(err, cloudErr); err != nil {
		return err
	}
	report, err := job.Pass(ctx)
	if err != nil {
		return err
	}
	return show(c.output, report, func(t *table) {
		t.line("Stored " + plural(report.Stored, "counter") + ".")
		if report.Repaired > 0 {
			repaired := plural(report.Repaired, "counter")
			t.line("Redis had forgotten stored visits of " + repaired + ", and has them again.")
		}
	})
}
