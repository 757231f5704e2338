package ledger

import (
	"context"
	"log/slog"
	"time"

	"headcount/shared/counter"
	"headcount/shared/platform/recent"
)

const (
	// A shared summary is made afresh once it is summaryRefresh old.
	summaryRefresh = 30 * time.Second
	// SummaryLife is how long it is served.
	SummaryLife = time.Minute
	// summaryPoll is the pause of a reader who waits for somebody else's summary.
	summaryPoll = 50 * time.Millisecond
)

// Summary is a group's ledger, added up.
type Summary struct {
	Sums counter.Sums
	// Days holds today, and every day that was not sealed.
	Days []counter.Day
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

// sharedSummary lets one reader at a time go to the table, however many there are. The others take the last summary
// while it is young enough, and otherwise wait for the next.
func (r *Reader) sharedSummary(ctx context.Context, group string) (Summary, error) {
	for {
		last, err := r.Summaries.Summary(ctx, group)
		age := r.age(last)
		if err == nil && age < summaryRefresh {
			return last, nil
		}
		if err := r.checkComplete(ctx); err != nil {
			return Summary{}, err
		}
		var claimed bool
		if err == nil {
			claimed, err = r.Summaries.ClaimSummary(ctx, group)
		}
		if err != nil {
			slog.WarnContext(ctx, "answering from the table alone", "error", err)
			return r.summarizeOnce(ctx, group)
		}
		if claimed {
			return r.refreshSummary(ctx, group, last)
		}
		if age < SummaryLife {
			return last, nil
		}
		if err := r.Counters.Timing.Pause(ctx, summaryPoll); err != nil {
			return Summary{}, err
		}
	}
}

func (r *Reader) age(summary Summary) time.Duration { return r.Counters.Now().Sub(summary.AsOf).Abs() }

// refreshSummary ends a claim with a new summary or, if the table fails, with the last one.
func (r *Reader) refreshSummary(ctx context.Context, group string, last Summary) (Summary, error) {
	// A reader who hangs up must not waste the work, or strangers could have it done again and again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.Counters.Timing.RetryBudget)
	defer cancel()
	// Somebody else may have ended a claim since this reader last looked.
	summary, err := r.Summaries.Summary(ctx, group)
	if err != nil || r.age(summary) >= summaryRefresh {
		summary, err = r.summarize(ctx, group)
	}
	if err != nil {
		summary = last
		if r.age(last) < SummaryLife {
			err = nil
		}
	}
	if err := r.Summaries.ShareSummary(ctx, group, summary); err != nil {
		slog.WarnContext(ctx, "could not share a group's totals", "error", err)
	}
	return summary, err
}

// summarizeOnce shares the work among the readers of this process, for when the cache cannot.
func (r *Reader) summarizeOnce(ctx context.Context, group string) (Summary, error) {
	return r.summaries.Share(group, r.Counters.Now(), summaryRefresh, func() (recent.Entry[Summary], error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.Counters.Timing.RetryBudget)
		defer cancel()
		summary, err := r.summarize(ctx, group)
		return recent.Entry[Summary]{Value: summary, Since: summary.AsOf}, err
	})
}
