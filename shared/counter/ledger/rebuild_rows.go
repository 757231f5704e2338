package ledger

import (
	"context"
	"maps"
	"slices"

	"headcount/shared/counter"
)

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

func placesOf(rows []Row) []Place {
	places := make([]Place, len(rows))
	for i, row := range rows {
		places[i] = row.Place
	}
	return places
}
