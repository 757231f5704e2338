package ledger

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/counter"
)

const (
	// rebuildPage is the items of one call of Scan, which a rebuild works on in parts of rebuildPart.
	rebuildPage, rebuildPart = 4000, 100
	partsAtOnce              = 8
)

// Page is what one page of the table holds of counters and ledgers.
type Page struct {
	// Items counts all of the page's items, of any kind.
	Items   int
	Records []counter.Record
	// Finished is the counters' finished days, as rows that have only visits.
	Finished []Row
	Rows     []Row
	Days     []Day
	Groups   []Group
	// Next is empty after the last page.
	Next string
}

// RebuildTable is what Rebuild needs of the table.
type RebuildTable interface {
	Scan(ctx context.Context, position string, limit int) (Page, error)
	Load(ctx context.Context, ids ...counter.ID) (map[counter.ID]counter.Record, error)
	Save(ctx context.Context, read, next counter.Record) error
	Rows(ctx context.Context, places ...Place) (map[Place]Row, error)
	// Finished reads the counters' own finished days at the places and in the epochs of some rows.
	Finished(ctx context.Context, rows ...Row) (map[Place]counter.Split, error)
	RaiseDay(ctx context.Context, id counter.ID, epoch int64, day counter.Day) error
	// OverwriteRows and OverwriteGroup have no conditions, so they can lower what is stored.
	OverwriteRows(ctx context.Context, put []Row, drop []Place) error
	OverwriteGroup(ctx context.Context, group Group, days []Day) error
	MarkComplete(ctx context.Context) error
}

// RebuildReport is what Rebuild found.
type RebuildReport struct {
	Groups   int `json:"groups"`
	Counters int `json:"counters"`
	// Repaired counts the items that were missing or wrong.
	Repaired int `json:"repaired"`
}

// rebuild is one run of Rebuild.
type rebuild struct {
	table    RebuildTable
	now      time.Time
	progress func(items int)

	mu     sync.Mutex
	report RebuildReport
	// unexplained is, for each counter, its baseline less the changes of its earlier rows. Zeros are left out.
	unexplained map[counter.ID]counter.Sums
	groups      map[string]*rebuiltGroup
}

// rebuiltGroup is a group and its days as they are stored, and as their rows add up.
type rebuiltGroup struct {
	stored     *Group
	storedDays map[counter.Date]Day
	summed     map[counter.Date]Day
	// touched is the days of which a row was written.
	touched map[counter.Date]bool
}

// Rebuild makes every group's figures equal its counters, whether rows and days are missing, behind or ahead. Nothing
// else may write to the table meanwhile. It writes only what is wrong, and a run that is cut short is finished by the
// next. It scans the table twice, and tells progress the items of each page.
//
// A deleted counter's finished days are only in its rows, so those keep their visits.
func Rebuild(ctx context.Context, table RebuildTable, now time.Time, progress func(items int)) (RebuildReport, error) {
	r := &rebuild{
		table: table, now: now, progress: progress,
		unexplained: map[counter.ID]counter.Sums{}, groups: map[string]*rebuiltGroup{},
	}
	for _, step := range []func(context.Context) error{r.addRows, r.checkRows, r.carryOver, r.checkGroups} {
		if err := step(ctx); err != nil {
			return r.report, err
		}
	}
	return r.report, table.MarkComplete(ctx)
}

func (r *rebuild) scan(ctx context.Context, work func(Page) error) error {
	for position := ""; ; {
		page, err := r.table.Scan(ctx, position, rebuildPage)
		if err == nil {
			err = work(page)
		}
		r.progress(page.Items)
		if position = page.Next; err != nil || position == "" {
			return err
		}
	}
}

func inParts[T any](ctx context.Context, all []T, work func(context.Context, []T) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(partsAtOnce)
	for part := range slices.Chunk(all, rebuildPart) {
		workers.Go(func() error { return work(ctx, part) })
	}
	return workers.Wait()
}

// checkGroups holds the sealed days, and the groups' sums, to the rows.
func (r *rebuild) checkGroups(ctx context.Context) error {
	for id, group := range r.groups {
		days, wrong := group.days(id, r.now)
		if len(days) == 0 {
			continue // All of its rows were of counters that are missing.
		}
		r.report.Groups++
		stored := *cmp.Or(group.stored, &Group{})
		empty := Group{ID: id, Version: stored.Version}
		if summed := empty.absorb(days, stored.Through); len(wrong) == 0 && group.stored != nil &&
			summed.Through == stored.Through && summed.Change == stored.Change {
			continue
		}
		r.report.Repaired += max(1, len(wrong))
		if err := r.table.OverwriteGroup(ctx, empty.absorb(days, lastOldDay(r.now)), wrong); err != nil {
			return err
		}
	}
	return nil
}

// days gives the group's days in order as they must be, and those of them that are not stored so.
func (g *rebuiltGroup) days(group string, now time.Time) (all, wrong []Day) {
	dates := slices.AppendSeq(slices.Collect(maps.Keys(g.summed)), maps.Keys(g.storedDays))
	slices.Sort(dates)
	for _, date := range slices.Compact(dates) {
		day, summed := g.storedDays[date], g.summed[date]
		right := day.Version > 0 && (!day.Sealed || day.Visits == summed.Visits && day.Change == summed.Change)
		if !right || g.touched[date] {
			// The change feed reads the days that were opened since its cursor.
			if g.touched[date] {
				summed.OpenedAt = now
			}
			day = Day{
				Group: group, Date: date, Version: day.Version + 1, OpenedAt: latest(day.OpenedAt, summed.OpenedAt),
				Sealed: true, Visits: summed.Visits, Change: summed.Change,
			}
			wrong = append(wrong, day)
		}
		all = append(all, day)
	}
	return all, wrong
}

func (r *rebuild) group(id string) *rebuiltGroup {
	if r.groups[id] == nil {
		r.groups[id] = &rebuiltGroup{
			storedDays: map[counter.Date]Day{}, summed: map[counter.Date]Day{}, touched: map[counter.Date]bool{},
		}
	}
	return r.groups[id]
}
