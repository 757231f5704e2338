package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"headcount/shared/counter"
	"headcount/shared/platform/fault"
)

// loadBatch is how many counters one call reads from the table.
const loadBatch = 100

var rankingSpan = counter.Span{Usual: 7, Most: 31}

// Period selects the visits that a ranking goes by. An empty date or device takes its default: the week that ends
// today, on both devices.
type Period struct {
	From, To counter.Date
	Device   counter.Device
}

// score is a counter's visits in a period, within the latest epoch that has a row there.
type score struct {
	key           string
	epoch, visits int64
}

func (a score) compare(b score) int {
	return cmp.Or(cmp.Compare(b.visits, a.visits), cmp.Compare(a.key, b.key))
}

func (a score) position() string { return fmt.Sprintf("%d#%s", a.visits, a.key) }

// Rank returns a page of the counters that exist and were visited in a period, most visits first, and the position
// after which the next page starts, if there is one. It reads only the rows of those days.
func (r *Reader) Rank(ctx context.Context, group string, period Period, after string, limit int) (
	page []counter.Entry, next string, err error,
) {
	scores, err := r.scores(ctx, group, period, after)
	if err != nil {
		return nil, "", err
	}
	page, today := []counter.Entry{}, r.Counters.Today()
	// A counter may have been deleted since the period, and only its own item can tell.
	for checked := 0; len(page) < limit && checked < len(scores) && checked < limit+counter.MaxSkipped; {
		size := limit - len(page)
		if checked > 0 {
			size = max(size, loadBatch)
		}
		batch := scores[checked:min(checked+size, len(scores))]
		ids := make([]counter.ID, len(batch))
		for i, score := range batch {
			ids[i] = counter.ID{Group: group, Key: score.key}
		}
		records, err := r.Table.Load(ctx, ids...)
		if err != nil {
			return nil, "", err
		}
		for i := 0; i < len(batch) && len(page) < limit; i++ {
			if record := records[ids[i]]; record.Exists() && record.Epoch == batch[i].epoch {
				entry := record.Entry(today)
				entry.Visits = batch[i].visits
				page = append(page, entry)
			}
			checked, next = checked+1, batch[i].position()
			if checked == len(scores) {
				next = ""
			}
		}
	}
	return page, next, nil
}

// scores gives the counters with visits in a period that rank below a position, in order.
func (r *Reader) scores(ctx context.Context, group string, period Period, after string) ([]score, error) {
	last, err := parseScore(after)
	if err != nil {
		return nil, err
	}
	calendar, err := rankingSpan.Days(period.From, period.To, r.Counters.Today())
	if err != nil {
		return nil, err
	}
	if err := r.checkComplete(ctx); err != nil {
		return nil, err
	}
	days, err := r.Table.GroupDays(ctx, group, calendar[0].Date, calendar[len(calendar)-1].Date)
	if err != nil {
		return nil, err
	}
	board := scoreboard{device: period.Device, places: map[string]int{}}
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(daysAtOnce)
	for _, day := range days {
		readers.Go(func() error {
			for row, err := range r.Table.DayVisits(ctx, group, day.Date) {
				if err != nil {
					return err
				}
				board.add(row)
			}
			return nil
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	scores := slices.DeleteFunc(board.scores, func(a score) bool {
		return a.visits == 0 || after != "" && a.compare(last) <= 0
	})
	slices.SortFunc(scores, score.compare)
	return scores, nil
}

func parseScore(position string) (score, error) {
	number, key, _ := strings.Cut(cmp.Or(position, "0"), "#")
	visits, err := strconv.ParseInt(number, 10, 64)
	if err != nil {
		return score{}, fault.InvalidField("cursor",
			"cursor is not one that this ranking gave out; leave it out to start again")
	}
	return score{key: key, visits: visits}, nil
}

// scoreboard adds up rows that come in any order.
type scoreboard struct {
	device counter.Device
	mu     sync.Mutex
	places map[string]int
	scores []score
}

func (b *scoreboard) add(row Row) {
	visits := row.Visits.Sum()
	switch b.device {
	case counter.PC:
		visits = row.Visits.PC
	case counter.Mobile:
		visits = row.Visits.Mobile
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	place, known := b.places[row.Key]
	switch {
	case !known:
		b.places[row.Key] = len(b.scores)
		b.scores = append(b.scores, score{key: row.Key, epoch: row.Epoch, visits: visits})
	case row.Epoch > b.scores[place].epoch:
		b.scores[place].epoch, b.scores[place].visits = row.Epoch, visits
	case row.Epoch == b.scores[place].epoch:
		b.scores[place].visits += visits
	}
}
