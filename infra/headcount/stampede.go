package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"headcount/infra/headcount/internal/stampede"
)

const (
	maxCrowd  = 100_000
	maxAtOnce = 10_000
	// indexSettle is how long DynamoDB's ranking index may trail its table.
	indexSettle = 10 * time.Second
)

type stampedeCmd struct {
	remote
	Visits int `default:"1000" help:"Visits to one counter; 0 sends none."`
	Voters int `default:"1500" help:"Voters on one poll; 0 sends none."`
	Seats  int `default:"1000" help:"Seats in that poll."`
	AtOnce int `default:"1500" help:"The most requests in flight."`
	output
}

func (stampedeCmd) Help() string {
	return `It uses a counter and a poll of its own, and removes them afterwards, also on Ctrl-C. It exits 1 if what any caller was told differs from what is stored. The requests are real: they are billed, and count against the deployment's throttle.

Examples:

  headcount stampede
  headcount stampede --visits 0 --voters 100 --seats 10 --json`
}

func (c stampedeCmd) check() error {
	for _, flag := range []struct {
		name               string
		value, least, most int
	}{{"visits", c.Visits, 0, maxCrowd}, {"voters", c.Voters, 0, maxCrowd}, {"seats", c.Seats, 1, maxCrowd}, {"at-once", c.AtOnce, 1, maxAtOnce}} {
		if flag.value < flag.least || flag.value > flag.most {
			return fmt.Errorf("--%s must be from %d to %s", flag.name, flag.least, number(flag.most))
		}
	}
	return nil
}

func (c stampedeCmd) Run(ctx context.Context) error {
	if err := c.check(); err != nil {
		return err
	}
	deployment, err := c.dial(ctx)
	if err != nil {
		return err
	}
	if deployment.Status.Counters == nil && c.Visits > 0 {
		fmt.Fprintln(os.Stderr, "This deployment has polls only, so no visits are sent.")
		c.Visits = 0
	}
	if c.Visits+c.Voters == 0 {
		return errors.New("there is nothing to send; raise --visits or --voters")
	}
	defer context.AfterFunc(ctx, func() {
		fmt.Fprintln(os.Stderr, "\nStopping: waiting for the requests in flight, then cleaning up.")
	})()
	meter := progress(c.Visits+c.Voters, "requests")
	report, err := stampede.Run(ctx, deployment, stampede.Plan{Visits: c.Visits, Voters: c.Voters, Seats: c.Seats, AtOnce: c.AtOnce, Settle: indexSettle, Step: meter.step})
	meter.end()
	if report.Visits == nil && report.Votes == nil {
		return err
	}
	if err == nil && !report.OK {
		err = errors.New("the deployment failed the audit")
	}
	return errors.Join(err, show(c.output, report, func(t *table) { drawReport(t, report) }))
}

func drawReport(t *table, report stampede.Report) {
	if v := report.Visits; v != nil {
		drawAudit(t, plural(v.Sent, "visit")+" to one counter", number(v.Counted)+" counted", plural(v.Stored, "visit"), v.Speed, v.Differences)
	}
	if v := report.Votes; v != nil {
		drawAudit(t, plural(v.Sent, "voter")+" on "+plural(v.Seats, "seat"), number(v.Seated)+" seated, "+number(v.Refused)+" refused as full", plural(v.Stored, "ballot"), v.Speed, v.Differences)
	}
	if report.OK {
		t.line("Exact: what every caller was told is what is stored.")
	}
}

func drawAudit(t *table, crowd, told, stored string, speed stampede.Speed, differences []string) {
	t.line(crowd)
	t.row("  Told", told)
	t.row("  Stored", stored)
	t.row("  Throughput", fmt.Sprintf("%s a second, for %.1f s", number(int(math.Round(speed.PerSecond))), speed.Seconds))
	t.row("  Latency", fmt.Sprintf("p50 %s ms, p99 %s ms, max %s ms", number(speed.MedianMS), number(speed.P99MS), number(speed.MaxMS)))
	t.row("  Repeated", plural(speed.Repeats, "request"))
	for _, difference := range differences {
		t.row("  DIFFERENCE", difference)
	}
	t.line("")
}
