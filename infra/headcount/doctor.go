package main

import (
	"context"
	"errors"
	"os"

	"headcount/infra/headcount/doctor"
	"headcount/shared/platform/config"
)

type doctorCmd struct{ output }

func (doctorCmd) Help() string {
	return `It takes the same variables as serve, and checks them, the table's schema, late tasks such as the
expiry of holds, Redis, its eviction policy, the flush lag, and the webhook's events that wait or were given up. It
changes nothing, and exits 1 if a check fails.

Example:

  HEADCOUNT_TABLE=headcount HEADCOUNT_CACHE_NAME=my-cache headcount doctor`
}

func (c doctorCmd) Run(ctx context.Context) error {
	report := doctor.Examine(ctx, os.Getenv, config.AWS)
	err := show(c.output, report, func(t *table) {
		for _, finding := range report.Findings {
			t.row(string(finding.Status), finding.Check, finding.Detail)
			if finding.Fix != "" {
				t.row("", "", "Fix: "+finding.Fix)
			}
		}
	})
	if err == nil && !report.OK {
		return errors.New("a check failed")
	}
	return err
}
