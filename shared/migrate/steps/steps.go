package counter

import (
	"context"
	"errors"
	"time"

	"headcount/shared/platform/fault"
)

const (
	// carriedOver is the ledger day that takes the sums which counters had under version 1. It is no real day, so
	// that a ranking or a change feed never reads those rows.
	carriedOver Date = "1970-01-01"
	// watchFor is how long the migration goes on looking for writes of version 1 after the last that it found. The
	// pauses between its scans double from firstPause.
	watchFor   = time.Hour
	firstPause = 30 * time.Second
)

// Stage is how far the migration has come.
type Stage string

// The stages of the migration, in order.
const (
	// Copying gives every counter and day of version 1 its rows, and Sealing sums their days.
	Copying Stage = ""
	Sealing Stage = "sealing"
	// Watching scans again from time to time, because version 1 goes on flushing during a deploy.
	Watching Stage = "watching"
	Migrated Stage = "migrated"
)

// Migration is the progress that all instances share.
type Migration struct {
	// Version rises with each save.
	Version int64
	Stage   Stage
	// Position is where the scan goes on, and NotBefore is when.
	Position  string
	NotBefore time.Time
	// Began is the start of the first scan, and Found is when one last came upon the work of version 1.
	Began, Found time.Time
}

// Ready is true once the ledgers hold all that was stored before the migration began.
func (m Migration) Ready() bool { return m.Stage == Watching || m.Stage == Migrated }

// ScanPage is the counters and the finished days in one page of the table.
type ScanPage struct {
	Records []Record
	// Days has only visits.
	Days []Row
	// Next is empty after the last page.
	Next string
}

// Archive is what the migration needs of the table.
type Archive interface {
	Scan(ctx context.Context, position string) (ScanPage, error)
	Migration(ctx context.Context) (Migration, error)
	// SaveMigration stores the next version, unless somebody else has.
	SaveMigration(ctx context.Context, next Migration) error
}

// MigrationReport is what one call of Migrate did.
type MigrationReport struct {
	Counters int `json:"counters"`
	// Updated counts the counters and days that it brought into the ledgers.
	Updated int `json:"updated"`
}

// Migrate brings the ledgers up to date with the whole table, whatever has been done before. It calls progress after
// each page.
func (k *Keeper) Migrate(ctx context.Context, progress func()) (report MigrationReport, err error) {
	count := func(page *pageWork) {
		report.Updated += page.updated
		progress()
	}
	if _, err := k.advance(ctx, Migration.Ready, count); err != nil {
		return report, err
	}
	for position := ""; ; {
		page, err := k.migratePage(ctx, position, &poster{ledger: k.table, now: k.now}, "")
		if err != nil {
			return report, err
		}
		report.Counters += page.counters
		count(page)
		position = page.next
		if position == "" {
			return report, k.SealDays(ctx)
		}
	}
}

// Advance does the part of the migration that is due, and returns where it stands.
func (k *Keeper) Advance(ctx context.Context) (Migration, error) {
	nothingDue := func(m Migration) bool { return m.Stage == Migrated || k.now().Before(m.NotBefore) }
	return k.advance(ctx, nothingDue, func(*pageWork) {})
}

// Prepare is Advance, but stops as soon as the ledgers can be read.
func (k *Keeper) Prepare(ctx context.Context) error {
	if m, err := k.table.Migration(ctx); err != nil || m.Ready() {
		return err
	}
	_, err := k.advance(ctx, Migration.Ready, func(*pageWork) {})
	return err
}

func (k *Keeper) advance(ctx context.Context, enough func(Migration) bool, count func(*pageWork)) (Migration, error) {
	if err := k.migrating.Acquire(ctx, 1); err != nil {
		return Migration{}, err
	}
	defer k.migrating.Release(1)
	for {
		m, err := k.table.Migration(ctx)
		if err != nil || enough(m) {
			return m, err
		}
		next, err := k.step(ctx, m, count)
		if err != nil {
			return m, err
		}
		next.Version++
		// If another instance saved first, this one goes on from there.
		if err := k.table.SaveMigration(ctx, next); err != nil && !errors.Is(err, fault.ErrStale) {
			return m, err
		}
	}
}

// step does one piece of the migration, and returns the progress to save.
func (k *Keeper) step(ctx context.Context, m Migration, count func(*pageWork)) (Migration, error) {
	if m.Stage == Sealing {
		return m.afterScan(k.now()), k.SealDays(ctx)
	}
	var firstDay Date
	if m.Stage == Watching {
		// Version 1 can have finished only recent days since the first scan.
		firstDay = DateOf(m.Began.AddDate(0, 0, -2))
	} else if m.Began.IsZero() {
		m.Began = k.now()
	}
	page, err := k.migratePage(ctx, m.Position, &poster{ledger: k.table, now: k.now, backfill: !m.Ready()}, firstDay)
	if err != nil {
		return m, err
	}
	count(page)
	m.Position = page.next
	if page.legacy {
		m.Found = k.now()
	}
	if m.Position != "" {
		return m, nil
	}
	if m.Stage == Copying {
		m.Stage = Sealing
		return m, nil
	}
	return m.afterScan(k.now()), nil
}

// afterScan ends the migration, or sets the time of its next scan.
func (m Migration) afterScan(now time.Time) Migration {
	if quiet := now.Sub(m.Found); quiet < watchFor {
		m.Stage, m.NotBefore = Watching, now.Add(max(quiet, firstPause))
	} else {
		m.Stage = Migrated
	}
	return m
}
