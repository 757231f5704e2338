package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"time"

	"github.com/schollz/progressbar/v3"

	"headcount/infra/headcount/internal/backup"
	"headcount/infra/headcount/local"
	"headcount/shared/app/host"
	"headcount/shared/platform/dynamo"
)

// backupMemory makes the collector work harder before the process would pass 256 MB. It refuses nothing.
const backupMemory = 180 << 20

// onTable is the flag of the commands that act on a table, and not through the API.
type onTable struct {
	Dev string `placeholder:"DIR" help:"Act on the .headcount folder of a dev that is stopped, and not on HEADCOUNT_TABLE."`
}

// access is what a command may do to its table.
type access int

const (
	reads access = iota
	writes
	creates
)

func (o onTable) run(ctx context.Context, may access, work func(backup.Table) error) error {
	if o.Dev != "" {
		return o.runOnDev(ctx, may, work)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(backupMemory)
	}
	h, cloudErr := host.FromEnvironment(ctx)
	// No request is waiting, and a page of a scan or a throttled batch can take longer than one would.
	h.Timing.TableCall, h.Timing.RetryBudget = time.Minute, 5*time.Minute
	db, err := h.Table()
	if err := errors.Join(err, cloudErr); err != nil {
		return fmt.Errorf("%w\nFor the data of `headcount dev`, pass --dev %s", err, local.Dir)
	}
	if may == creates {
		err = db.Create(ctx)
	}
	if err == nil {
		err = db.Verify(ctx)
	}
	if errors.Is(err, dynamo.ErrNoTable) {
		err = fmt.Errorf("%w; check the name and the region (`restore` makes one with --create-table)", err)
	}
	if err == nil {
		err = work(backup.Table{Host: h, DB: db, PageSize: 5000, Progress: &stages{}})
	}
	if err != nil {
		return fmt.Errorf("table %s: %w", db.Name(), err)
	}
	return nil
}

// runOnDev saves the folder only once the work is done, so it never holds a part of that.
func (o onTable) runOnDev(ctx context.Context, may access, work func(backup.Table) error) error {
	dir, hasTable := local.FindHome(o.Dev)
	if !hasTable && may != creates {
		return fmt.Errorf("--dev: %s holds no data of `headcount dev`", o.Dev)
	}
	home, err := local.OpenHomeAt(dir)
	if err != nil {
		return err
	}
	defer home.Close()
	table, err := home.OpenTable(ctx)
	if err != nil {
		return err
	}
	defer table.Close()
	h := host.New(os.Getenv, table.Cloud)
	h.Timing = local.Patient()
	db := dynamo.Open(h.Cloud, local.TableName, h.Timing)
	if err := work(backup.Table{Host: h, DB: db, PageSize: local.WholeTable, Progress: &stages{}}); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	if may == reads {
		return nil
	}
	return table.Save(ctx)
}

// stages shows progress as a bar on a terminal. A log gets a line for each 10,000 items.
type stages struct {
	bar  *progressbar.ProgressBar
	what string
	done int
}

const itemsPerLogLine = 10_000

func (s *stages) Begin(what string, total int) {
	s.End()
	*s = stages{bar: progress(total, what).bar, what: what}
}

func (s *stages) Add(n int) {
	_ = s.bar.Add(n)
	if s.done += n; !isTerminal(os.Stderr) && s.done%itemsPerLogLine < n {
		remark(s.what + ": " + number(s.done))
	}
}

func (s *stages) End() {
	if s.bar != nil {
		meter{s.bar}.end()
	}
}

type dumpCmd struct {
	onTable
	destination
}

func (dumpCmd) Help() string {
	return `It writes counters with their history, polls, ballots, codes, bars, the hashes of keys and undelivered ` +
		`events, as JSON lines. It changes nothing, and can run under traffic. Visits that are not flushed yet are ` +
		`not in the table, so flush first. The file holds voters' ids and codes: keep it as safe as the table.

Examples:

  HEADCOUNT_TABLE=headcount headcount dump -o headcount.jsonl
  headcount dump --dev .headcount | gzip > headcount.jsonl.gz`
}

func (c dumpCmd) Run(ctx context.Context) error {
	var dumped backup.Dumped
	err := c.run(ctx, reads, func(table backup.Table) error {
		return c.write(func(to io.Writer) (err error) {
			dumped, err = table.Dump(ctx, to)
			return err
		})
	})
	if err == nil {
		remark("Wrote " + plural(dumped.Items, "item") + ", with " + plural(dumped.Polls, "poll") + ".")
	}
	return err
}
