package upkeep

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"headcount/shared/counter"
)

const (
	// briefBudget is what a flush on demand spends on work that its caller did not ask for.
	briefBudget = 3 * time.Second
	// sealEvery is how often a process looks for days to seal. Each look reads every group's days.
	sealEvery = 10 * time.Minute
	// migrationRetry is the pause after a failure of the migration in `serve` and `dev`.
	migrationRetry = 5 * time.Second
)

// FlushNow is a flush after which the groups' figures are exact, whatever became of earlier flushes.
func (j *Job) FlushNow(ctx context.Context) (counter.Report, error) {
	report, err := j.Flusher.Flush(ctx)
	if err == nil {
		err = j.Keeper.Recover(ctx, true)
	}
	if err != nil {
		return report, err
	}
	// A deployment may have no other flushes, so this one also gives a moment to the work that can wait.
	brief, cancel := context.WithTimeout(ctx, briefBudget)
	defer cancel()
	if !j.migrated.Load() {
		warnUnfinished(brief, "the migration", j.Keeper.Prepare(brief))
	}
	warnUnfinished(brief, "sealing days", j.sealIfDue(brief))
	return report, nil
}

// keepLedgers mends what abandoned flushes left out, and seals days.
func (j *Job) keepLedgers(ctx context.Context) error {
	return errors.Join(j.Keeper.Recover(ctx, false), j.sealIfDue(ctx))
}

func (j *Job) sealIfDue(ctx context.Context) error {
	now, last := j.now(), j.lastSealed.Load()
	if last != nil && now.Sub(*last).Abs() < sealEvery || !j.lastSealed.CompareAndSwap(last, &now) {
		return nil
	}
	err := j.Keeper.SealDays(ctx)
	if err != nil {
		j.lastSealed.Store(last)
	}
	return err
}

// Migrate runs the migration in the background of `serve` and `dev`, until it is over or ctx ends.
func (j *Job) Migrate(ctx context.Context) {
	for wait := j.advanceMigration(ctx); !j.migrated.Load(); wait = j.advanceMigration(ctx) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

// advanceMigration does the part that is due, and returns the time until the next.
func (j *Job) advanceMigration(ctx context.Context) time.Duration {
	migration, err := j.Keeper.Advance(ctx)
	if err != nil {
		warnUnfinished(ctx, "the migration", err)
		return migrationRetry
	}
	j.migrated.Store(migration.Stage == counter.Migrated)
	return migration.NotBefore.Sub(j.now())
}

// warnUnfinished logs the failure of work that will be taken up again, unless the process is merely stopping.
func warnUnfinished(ctx context.Context, work string, err error) {
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		slog.WarnContext(ctx, work+" will go on later", "error", err)
	}
}
