package counter

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/fault"
)

const (
	// A shared summary is made afresh once it is summaryRefresh old.
	summaryRefresh = 30 * time.Second
	// SummaryLife is how long it is served.
	SummaryLife = time.Minute
	// summaryPoll is the pause of a reader who waits for somebody else's summary.
	summaryPoll = 50 * time.Millisecond
	// prepareBudget is how long a request works on an unfinished migration before it gives up.
	prepareBudget = 3 * time.Second
)

var errMigrating = &fault.Refusal{
	Kind: fault.NotReady, Code: "migrating", RetryAfter: 5 * time.Second,
	Detail: "group figures are being built from the stored counters; try again shortly, or run `headcount migrate`",
}

// Summary is a group's ledger, added up.
type Summary struct {
	Sums Sums
	// Days holds today, and every day that was not sealed.
	Days []Day
	AsOf time.Time
}

// Summaries shares the groups' summaries among instances, so that anonymous readers seldom reach the table.
type Summaries interface {
	// Summary gives the zero Summary if there is none.
	Summary(ctx context.Context, group string) (Summary, error)
	// ClaimSummary is true for one caller at a time, until it calls ShareSummary or a few seconds pass.
	ClaimSummary(ctx context.Context, group string) (bool, error)
	ShareSummary(ctx context.Context, group string, summary Summary) error
}

// Totals is a group's figures as callers see them.
type Totals struct {
	Total  int64     `json:"total" doc:"The sum of pc, mobile and other."`
	PC     int64     `json:"pc"`
	Mobile int64     `json:"mobile"`
	Other  int64     `json:"other" doc:"Visits of unknown device, which only a base has."`
	Today  int64     `json:"today"`
	AsOf   time.Time `json:"as_of" doc:"The figures include every flush that had ended by then."`
}

// Totals adds up a group's stored counters. For an anonymous reader they may be SummaryLife old.
func (s *Service) Totals(ctx context.Context, reader Reader, group string) (Totals, error) {
	summarize := s.summarize
	if reader == Anonymous {
		summarize = s.sharedSummary
	}
	summary, err := summarize(ctx, group)
	sums, today := summary.Sums, s.today()
	totals := Totals{Total: sums.Total(), PC: sums.PC, Mobile: sums.Mobile, Other: sums.Other, AsOf: summary.AsOf}
	for _, day := range summary.Days {
		if day.Date >= today {
			totals.Today += day.Sum()
		}
	}
	return totals, err
}

// GroupHistory is History for a whole group, as of the last flush.
func (s *Service) GroupHistory(ctx context.Context, reader Reader, group string, from, to Date) ([]Day, error) {
	days, err := historySpan.days(from, to, s.today())
	if err != nil {
		return nil, err
	}
	from, to = days[0].Date, days[len(days)-1].Date
	if reader != Anonymous {
		stored, err := s.summedDays(ctx, group, from, to)
		for _, day := range stored {
			raiseDay(days, Day{Date: day.Date, Split: day.Visits})
		}
		return days, err
	}
	summary, err := s.sharedSummary(ctx, group)
	if err != nil {
		return nil, err
	}
	if err := s.spendReads(ctx, group, ForReads, 1); err != nil {
		return nil, err
	}
	stored, err := s.Table.GroupDays(ctx, group, from, to)
	s.addReads(ctx, group, len(stored)-1)
	for _, day := range stored {
		shared := slices.IndexFunc(summary.Days, func(d Day) bool { return d.Date == day.Date })
		if !day.Sealed && shared >= 0 {
			day.Visits = summary.Days[shared].Split
		}
		raiseDay(days, Day{Date: day.Date, Split: day.Visits})
	}
	return days, err
}

// Groups gives the groups that have had a stored counter, in order.
func (s *Service) Groups(ctx context.Context, after string) iter.Seq2[string, error] {
	if err := s.checkReady(ctx); err != nil {
		return func(yield func(string, error) bool) { yield("", err) }
	}
	return s.Table.Groups(ctx, after)
}

// summedDays gives a group's days from one date to another, each with the sums of its rows.
func (s *Service) summedDays(ctx context.Context, group string, from, to Date) ([]GroupDay, error) {
	if err := s.checkReady(ctx); err != nil {
		return nil, err
	}
	days, err := s.Table.GroupDays(ctx, group, from, to)
	if err != nil {
		return nil, err
	}
	sums, ctx := errgroup.WithContext(ctx)
	sums.SetLimit(summers)
	for i := range days {
		sums.Go(func() (err error) {
			days[i], err = sumRows(ctx, s.Table, days[i])
			return err
		})
	}
	return days, sums.Wait()
}

func (s *Service) summarize(ctx context.Context, group string) (Summary, error) {
	summary, today := Summary{AsOf: s.Now().UTC().Truncate(time.Millisecond)}, s.today()
	days, err := s.summedDays(ctx, group, "", "")
	for _, day := range days {
		summary.Sums = summary.Sums.plus(day.Change)
		if !day.Sealed || day.Date >= today {
			summary.Days = append(summary.Days, Day{Date: day.Date, Split: day.Visits})
		}
	}
	return summary, err
}

// sharedSummary lets one reader at a time go to the table, however many there are. The others take the last summary
// while it is young enough, and otherwise wait for the next.
func (s *Service) sharedSummary(ctx context.Context, group string) (Summary, error) {
	for {
		last, err := s.Cache.Summary(ctx, group)
		age := s.age(last)
		if err == nil && age < summaryRefresh {
			return last, nil
		}
		if err := s.checkReady(ctx); err != nil {
			return Summary{}, err
		}
		var claimed bool
		if err == nil {
			claimed, err = s.Cache.ClaimSummary(ctx, group)
		}
		if err != nil {
			slog.WarnContext(ctx, "answering from the table alone", "error", err)
			return s.summarizeOnce(ctx, group)
		}
		if claimed {
			return s.refreshSummary(ctx, group, last)
		}
		if age < SummaryLife {
			return last, nil
		}
		if err := s.Timing.Pause(ctx, summaryPoll); err != nil {
			return Summary{}, err
		}
	}
}

func (s *Service) age(summary Summary) time.Duration { return s.Now().Sub(summary.AsOf).Abs() }

// refreshSummary ends a claim with a new summary or, if the table fails, with the last one.
func (s *Service) refreshSummary(ctx context.Context, group string, last Summary) (Summary, error) {
	// A reader who hangs up must not waste the work, or strangers could have it done again and again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Timing.RetryBudget)
	defer cancel()
	// Somebody else may have ended a claim since this reader last looked.
	summary, err := s.Cache.Summary(ctx, group)
	if err != nil || s.age(summary) >= summaryRefresh {
		summary, err = s.summarize(ctx, group)
	}
	if err != nil {
		summary = last
		if s.age(last) < SummaryLife {
			err = nil
		}
	}
	if err := s.Cache.ShareSummary(ctx, group, summary); err != nil {
		slog.WarnContext(ctx, "could not share a group's totals", "error", err)
	}
	return summary, err
}

// summarizeOnce shares the work among the readers of this process, for when the cache cannot.
func (s *Service) summarizeOnce(ctx context.Context, group string) (Summary, error) {
	young := func(summary Summary) bool { return s.age(summary) < summaryRefresh }
	return s.summaries.get(group, young, func() (Summary, error) { return s.summarize(ctx, group) })
}

// Migrating is true until the ledgers can be read.
func (s *Service) Migrating(ctx context.Context) (bool, error) {
	if s.ready.Load() {
		return false, nil
	}
	migration, err := s.Table.Migration(ctx)
	if migration.Ready() {
		s.ready.Store(true)
	}
	return err == nil && !migration.Ready(), err
}

// checkReady refuses to read ledgers that lack what version 1 stored. Where it can, it first works on that for a
// moment, which is enough for a new or a small table.
func (s *Service) checkReady(ctx context.Context) error {
	migrating, err := s.Migrating(ctx)
	if migrating && s.Keeper != nil {
		brief, cancel := context.WithTimeout(ctx, prepareBudget)
		defer cancel()
		if err := s.Keeper.Prepare(brief); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			slog.WarnContext(ctx, "the migration failed, and will be tried again", "error", err)
		}
		migrating, err = s.Migrating(ctx)
	}
	if migrating {
		return errMigrating
	}
	return err
}
