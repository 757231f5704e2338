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
	maxCrowd       = 100_000
	maxAtOnce      = 10_000
	maxOver        = 10 * time.Minute
	maxHoldSeconds = 600
	// maxWaitlist and maxParty are the API's own limits.
	maxWaitlist = 10_000
	maxParty    = 10
	// indexSettle is how long DynamoDB's ranking index may trail its table.
	indexSettle = 10 * time.Second
)

type stampedeCmd struct {
	remote
	Visits int `default:"1000" help:"Visits to one counter, from 0 to 100,000."`
	Voters int `default:"1500" help:"Voters on one poll, from 0 to 100,000."`
	Seats  int `default:"1000" help:"Seats in that poll."`
	AtOnce int `default:"1500" help:"The most requests in flight, up to 10,000."`

	Over        time.Duration `placeholder:"DURATION" help:"Spread each crowd evenly over this time, such as 2s; 10m at most."`
	Waitlist    int           `placeholder:"N" help:"Give the poll a waiting list, and audit its order and promotions."`
	MaxSeats    int           `default:"1" help:"Send parties that each want from 1 to so many seats."`
	HoldSeconds int           `placeholder:"N" help:"Hold each seat for this long, which must outlast the rush. Most buyers then pay, some cancel, and some let the hold expire."`
	Codes       bool          `help:"Give each seated voter a code, and audit those too."`
	output
}

func (stampedeCmd) Help() string {
	return `It sends visits to one counter and then voters to one poll, and prints each crowd's throughput and latency.
It exits 1 unless all of this holds:

  Visits   each is told that it counted, and is stored once
  Seats    none is oversold, and nobody who fits is refused
  Ballots  each is stored whole, as on its receipt, and in the tallies
  List     it is in order, and free seats go to the first who fit
  Holds    each has one end, and a late payment is told so
  Codes    each seated voter has their own, and a hold has none

A sale waits for its unpaid holds to expire, so it takes --hold-seconds and up to 90 s more. A request that meets a 429
or a 5xx is repeated, which is no failure. With --over it also prints the longest overtaking, which includes the network
and so fails nothing.

The requests are real: they are billed, and count against the deployment's throttle. The counter is in the group
stampede-visits, and the poll's id starts with stampede-. Both are removed afterwards, also on Ctrl-C.

Examples:

  headcount stampede
  headcount stampede --visits 0 --voters 100 --seats 10 --json
  headcount stampede --visits 0 --over 2s --waitlist 300 --codes
  headcount stampede --visits 0 --max-seats 4 --hold-seconds 60 --waitlist 300`
}

func (c stampedeCmd) checkFlags() error {
	for _, flag := range []struct {
		name               string
		value, least, most int
	}{
		{"visits", c.Visits, 0, maxCrowd}, {"voters", c.Voters, 0, maxCrowd}, {"seats", c.Seats, 1, maxCrowd},
		{"at-once", c.AtOnce, 1, maxAtOnce}, {"waitlist", c.Waitlist, 0, maxWaitlist},
		{"max-seats", c.MaxSeats, 1, min(maxParty, c.Seats)}, {"hold-seconds", c.HoldSeconds, 0, maxHoldSeconds},
	} {
		if flag.value < flag.least || flag.value > flag.most {
			return fmt.Errorf("--%s must be from %d to %s", flag.name, flag.least, number(flag.most))
		}
	}
	if c.Over < 0 || c.Over > maxOver {
		return fmt.Errorf("--over must be from 0 to %.0f minutes", maxOver.Minutes())
	}
	return nil
}

func (c stampedeCmd) Run(ctx context.Context) error {
	if err := c.checkFlags(); err != nil {
		return err
	}
	backend, deployment, err := c.check(ctx)
	if err != nil {
		return err
	}
	if deployment.Counters == nil && c.Visits > 0 {
		fmt.Fprintln(os.Stderr, "This deployment has polls only, so no visits are sent.")
		c.Visits = 0
	}
	if c.Visits+c.Voters == 0 {
		return errors.New("there is nothing to send; raise --visits or --voters")
	}
	defer context.AfterFunc(ctx, func() {
		fmt.Fprintln(os.Stderr, "\nStopping: waiting for the requests in flight, then cleaning up.")
	})()
	if c.HoldSeconds > 0 && c.Voters > 0 {
		remark(fmt.Sprintf("After the rush, this waits about %d s for the unpaid holds to expire.", c.HoldSeconds))
	}
	meter := progress(c.Visits+c.Voters, "requests")
	report, err := stampede.Run(ctx, backend, stampede.Plan{
		Visits: c.Visits, Voters: c.Voters, Seats: c.Seats, Waitlist: c.Waitlist, Codes: c.Codes,
		MaxSeats: c.MaxSeats, HoldSeconds: c.HoldSeconds,
		Over: c.Over, AtOnce: c.AtOnce, Settle: indexSettle, Step: meter.step,
	})
	meter.end()
	if report.Visits == nil && report.Votes == nil {
		return err
	}
	if err == nil && !report.OK {
		err = errors.New("the deployment failed the audit")
	}
	return errors.Join(err, show(c.output, report, func(t *table) { c.draw(t, report) }))
}

func (c stampedeCmd) draw(t *table, report stampede.Report) {
	if v := report.Visits; v != nil {
		t.line(plural(v.Sent, "visit") + " to one counter")
		t.row("  Told", number(v.Counted)+" counted")
		t.row("  Stored", plural(v.Stored, "visit"))
		drawVerdict(t, v.Speed, v.Differences)
	}
	if v := report.Votes; v != nil {
		told := number(v.Seated) + " seated, "
		if c.HoldSeconds > 0 {
			told = number(v.Seated) + " held, "
		}
		if c.Waitlist > 0 {
			told += number(v.Waiting) + " waiting, "
		}
		t.line(plural(v.Sent, "voter") + " on " + plural(v.Seats, "seat"))
		t.row("  Told", told+number(v.Refused)+" refused as full")
		stored := plural(v.Stored, "ballot")
		if c.MaxSeats > 1 {
			stored += " with " + plural(v.Taken, "seat")
		}
		if h := v.Holds; h != nil {
			t.row("  Holds", fmt.Sprintf("%s confirmed, %s released, %s expired",
				number(h.Confirmed), number(h.Released), number(h.Expired)))
		}
		if v.Holds != nil && c.Waitlist > 0 {
			t.row("  Promoted", number(v.Promoted)+" from the waiting list")
		}
		t.row("  Stored", stored)
		if v.Revoked > 0 {
			t.row("  Revoked", plural(v.Revoked, "ballot")+", for the first in line")
		}
		if c.Codes {
			t.row("  Codes", number(v.Codes)+" handed out")
		}
		// Among voters who all leave together, the order of sending is this machine's own accident.
		if c.Over > 0 {
			t.row("  Overtaking", number(v.OvertakingMS)+" ms at most")
		}
		drawVerdict(t, v.Speed, v.Differences)
	}
	if report.OK {
		t.line("Exact: what every caller was told is what is stored.")
	}
}

func drawVerdict(t *table, speed stampede.Speed, differences []string) {
	perSecond := number(int(math.Round(speed.PerSecond)))
	t.row("  Throughput", fmt.Sprintf("%s a second, for %.1f s", perSecond, speed.Seconds))
	t.row("  Latency",
		fmt.Sprintf("p50 %s ms, p99 %s ms, max %s ms", number(speed.MedianMS), number(speed.P99MS), number(speed.MaxMS)))
	t.row("  Repeated", plural(speed.Repeats, "request"))
	for _, difference := range differences {
		t.row("  DIFFERENCE", difference)
	}
	t.line("")
}
