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

// addRows gives each counter, and each of its finished days, the row that it lacks.
func (r *rebuild) addRows(ctx context.Context) error {
	return r.scan(ctx, func(page Page) error {
		if err := inParts(ctx, page.Records, r.addRowsOfCounters); err != nil {
			return err
		}
		return inParts(ctx, page.Finished, func(ctx context.Context, rows []Row) error {
			records, err := r.countersOf(ctx, rows)
			if err != nil {
				return err
			}
			return r.addMissing(ctx, slices.DeleteFunc(rows, func(row Row) bool {
				return !records[row.ID].Exists() || row.Epoch != records[row.ID].Epoch
			}))
		})
	})
}

func (r *rebuild) addRowsOfCounters(ctx context.Context, records []counter.Record) error {
	var rows []Row
	for _, record := range records {
		if read := record; record.Exists() && record.Baseline.Day == "" {
			record.Baseline.Day = CarriedOver
			if err := r.table.Save(ctx, read, record); err != nil {
				return err
			}
		}
		rows = append(rows, RowsOf(record)...)
		r.mu.Lock()
		if record.Exists() {
			r.report.Counters++
		}
		r.explain(record.ID, counter.Sums{}.Minus(record.Baseline.Sums))
		r.mu.Unlock()
	}
	return r.addMissing(ctx, rows)
}

func (r *rebuild) addMissing(ctx context.Context, rows []Row) error {
	stored, err := r.table.Rows(ctx, placesOf(rows)...)
	if err != nil {
		return err
	}
	return r.overwrite(ctx, slices.DeleteFunc(rows, func(row Row) bool { _, ok := stored[row.Place]; return ok }), nil)
}

// checkRows holds each row to its counter, and adds the rows up.
func (r *rebuild) checkRows(ctx context.Context) error {
	return r.scan(ctx, func(page Page) error {
		for _, day := range page.Days {
			r.group(day.Group).storedDays[day.Date] = day
		}
		for _, group := range page.Groups {
			r.group(group.ID).stored = &group
		}
		return inParts(ctx, page.Rows, r.checkSomeRows)
	})
}

func (r *rebuild) checkSomeRows(ctx context.Context, rows []Row) error {
	records, err := r.countersOf(ctx, rows)
	if err != nil {
		return err
	}
	current := slices.Clone(rows)
	for i, row := range rows {
		current[i].Epoch = records[row.ID].Epoch
	}
	finished, err := r.table.Finished(ctx, current...)
	if err != nil {
		return err
	}
	var put []Row
	var drop []Place
	for _, stored := range rows {
		record, found := records[stored.ID]
		if !found {
			drop = append(drop, stored.Place)
			continue
		}
		row := corrected(stored, record, finished[stored.Place])
		if row != stored {
			put = append(put, row)
		}
		// A copy of the table that took a while can have the counter from after midnight, and its days from before.
		lostDay := row.Epoch == record.Epoch && row.Date < record.CurrentDay().Date && row.Visits != finished[row.Place]
		if lostDay {
			if err := r.table.RaiseDay(ctx, row.ID, row.Epoch, counter.Day{Date: row.Date, Split: row.Visits}); err != nil {
				return err
			}
		}
		r.mu.Lock()
		if lostDay {
			r.report.Repaired++
		}
		if row.Date < record.Baseline.Day {
			r.explain(row.ID, row.Change)
		}
		r.sum(row)
		r.mu.Unlock()
	}
	return r.overwrite(ctx, put, drop)
}

// corrected is a stored row as it must be, given its counter and the counter's finished day of that date.
func corrected(row Row, record counter.Record, finished counter.Split) Row {
	current := record.CurrentDay()
	switch {
	case row.Date == current.Date:
		row.Epoch, row.Visits = record.Epoch, finished.Max(current.Split)
	case row.Epoch == record.Epoch && row.Date < current.Date:
		row.Visits = row.Visits.Max(finished)
	case row.Epoch >= record.Epoch, row.Date == record.Baseline.Day, finished != counter.Split{}:
		row.Epoch, row.Visits = record.Epoch, finished
	}
	if row.Date == record.Baseline.Day {
		own := changeRow(record)
		row.Revision, row.Change = own.Revision, own.Change
	} else if row.Date > record.Baseline.Day {
		row.Revision, row.Change = Revision{}, counter.Sums{}
	}
	return row
}

// carryOver makes the earlier rows of each counter add up to its baseline.
func (r *rebuild) carryOver(ctx context.Context) error {
	ids := slices.Collect(maps.Keys(r.unexplained))
	return inParts(ctx, ids, func(ctx context.Context, ids []counter.ID) error {
		rows := make([]Row, len(ids))
		for i, id := range ids {
			rows[i] = Row{Place: Place{id, CarriedOver}, Change: r.unexplained[id], Revision: Revision{Step: 1}}
		}
		stored, err := r.table.Rows(ctx, placesOf(rows)...)
		if err != nil {
			return err
		}
		r.mu.Lock()
		for i, row := range rows {
			r.sum(row)
			rows[i].Change = row.Change.Plus(stored[row.Place].Change)
		}
		r.mu.Unlock()
		return r.overwrite(ctx, rows, nil)
	})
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

func (r *rebuild) overwrite(ctx context.Context, put []Row, drop []Place) error {
	r.mu.Lock()
	for i, row := range put {
		put[i].Stamp, r.group(row.Group).touched[row.Date] = r.now, true
	}
	r.report.Repaired += len(put) + len(drop)
	r.mu.Unlock()
	return r.table.OverwriteRows(ctx, put, drop)
}

func (r *rebuild) countersOf(ctx context.Context, rows []Row) (map[counter.ID]counter.Record, error) {
	ids := make([]counter.ID, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	return r.table.Load(ctx, ids...)
}

func (r *rebuild) explain(id counter.ID, change counter.Sums) {
	if r.unexplained[id] = r.unexplained[id].Minus(change); r.unexplained[id] == (counter.Sums{}) {
		delete(r.unexplained, id)
	}
}

func (r *rebuild) sum(row Row) {
	days := r.group(row.Group).summed
	day := days[row.Date].plus(row)
	day.OpenedAt = latest(day.OpenedAt, row.Stamp)
	days[row.Date] = day
}

func (r *rebuild) group(id string) *rebuiltGroup {
	if r.groups[id] == nil {
		r.groups[id] = &rebuiltGroup{
			storedDays: map[counter.Date]Day{}, summed: map[counter.Date]Day{}, touched: map[counter.Date]bool{},
		}
	}
	return r.groups[id]
}

func placesOf(rows []Row) []Place {
	places := make([]Place, len(rows))
	for i, row := range rows {
		places[i] = row.Place
	}
	return places
}
