// Package steps lists the numbered steps that bring a table to the newest formats, and runs them. It is apart from
// the readers of old items, so that a function which needs only those links none of the scans.
//
// A step goes through the table a page at a time, and its place is stored after each. Any number of processes may run
// it at once, under traffic, and each may be killed at any point.
package steps

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"headcount/shared/counter/countertable"
	"headcount/shared/counter/ledger"
	"headcount/shared/migrate/oldpolls"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
)

// OfCounters is the steps of counters. It needs to scan the table.
func OfCounters(db *dynamo.Table, now func() time.Time, timing fault.Timing) *Sequence {
	table := countertable.New(db)
	rows := &ledger.Writer{Table: table, Now: now, Timing: timing}
	c := counters{db: db, table: table, keeper: &ledger.Keeper{Table: table, Writer: rows}}
	return newSequence(db,
		step{1, "giving counters their rows", c.addRows},
		step{2, "summing the groups' days", c.sealGroups},
	)
}

// OfPolls is the steps of polls. A poll that is touched before they reach it is migrated then.
func OfPolls(db *dynamo.Table, now func() time.Time, timing fault.Timing) *Sequence {
	return newSequence(db,
		// This step is one page, and skips by itself the polls that are done.
		step{3, "bringing polls to the newest format", func(ctx context.Context, _ request) (string, Report, error) {
			return "", Report{}, oldpolls.Migration{DB: db, Now: now}.All(ctx, timing)
		}},
	)
}

// step is one change of format. Its number is stored, and never used again.
type step struct {
	number int
	name   string
	page   func(context.Context, request) (next string, done Report, err error)
}

// request asks a step for the page at a position. The first position is empty, and so is the one after the last page.
type request struct {
	position string
	// thorough asks for the work even if the table says that it is not needed.
	thorough bool
}

// Report is what some steps did.
type Report struct {
	// Counters is those that were looked at, and Updated is the counters and days that were brought into the ledgers.
	Counters int `json:"counters"`
	Updated  int `json:"updated"`
}

// Sequence is steps that run one after another.
type Sequence struct {
	db    *dynamo.Table
	steps []step
	// running lets one goroutine at a time work on it.
	running *semaphore.Weighted
	done    atomic.Bool
}

func newSequence(db *dynamo.Table, steps ...step) *Sequence {
	return &Sequence{db: db, steps: steps, running: semaphore.NewWeighted(1)}
}

// Run goes on from where the steps stand, and returns nil once they are done. From then on it calls nothing.
func (s *Sequence) Run(ctx context.Context) error {
	if err := s.running.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.running.Release(1)
	if s.done.Load() {
		return nil
	}
	for _, step := range s.steps {
		if _, err := s.finish(ctx, step, false, func(Report) {}); err != nil {
			return err
		}
	}
	s.done.Store(true)
	return nil
}

// Repeat is Run, but goes through the whole table whatever has been done before, and so picks up what an older release
// has written since. It calls progress after each page.
func (s *Sequence) Repeat(ctx context.Context, progress func()) (report Report, _ error) {
	for _, step := range s.steps {
		before := report
		count := func(page Report) {
			report.Counters, report.Updated = report.Counters+page.Counters, report.Updated+page.Updated
			progress()
		}
		whole, err := s.finish(ctx, step, true, count)
		if !whole {
			report.Counters = before.Counters
		}
		for position := ""; !whole && err == nil; whole = position == "" {
			var page Report
			position, page, err = step.run(ctx, request{position: position, thorough: true})
			count(page)
		}
		if err != nil {
			return report, err
		}
	}
	return report, nil
}

func (s step) run(ctx context.Context, r request) (string, Report, error) {
	next, done, err := s.page(ctx, r)
	if err != nil {
		err = fmt.Errorf("step %d, %s: %w", s.number, s.name, err)
	}
	return next, done, err
}

// place is how far a step has come.
type place struct {
	// Pages rises with each save.
	Pages    int    `dynamodbav:"pages"`
	Position string `dynamodbav:"next_position,omitempty"`
}

func (p place) done() bool { return p.Pages > 0 && p.Position == "" }

var placeKind = dynamo.NewKind[place]("step of the migration", 1)

// finish does what is left of a step, and reports whether that was the whole of it.
func (s *Sequence) finish(ctx context.Context, step step, thorough bool, count func(Report)) (whole bool, _ error) {
	key := dynamo.Key{PK: "migration", SK: fmt.Sprintf("step#%03d", step.number)}
	for ours := 0; ; {
		item, err := s.db.Get(ctx, key)
		if err != nil {
			return false, err
		}
		at, err := placeKind.Decode(item)
		if err != nil || at.done() {
			return ours == at.Pages, err
		}
		next, done, err := step.run(ctx, request{position: at.Position, thorough: thorough})
		if err != nil {
			return false, err
		}
		count(done)
		save := new(dynamo.Edit).RequireCount("pages", at.Pages).On(key)
		save.Put = placeKind.Encode(place{Pages: at.Pages + 1, Position: next})
		// If another process saved first, this one goes on from there.
		if err := s.db.Put(ctx, save); err == nil {
			ours++
		} else if !errors.Is(err, fault.ErrStale) {
			return false, err
		}
	}
}
