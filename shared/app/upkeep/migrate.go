package upkeep

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"
)

// migrationRetry is the pause after a failure of the migration in a process that stays up.
const migrationRetry = 5 * time.Second

func (j *Job) migrateUntilDone(ctx context.Context) {
	for !j.migrateOnce(ctx) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(migrationRetry):
		}
	}
}

// migrateOnce runs the migrations of counters and of polls side by side, and reports whether they are done.
func (j *Job) migrateOnce(ctx context.Context) bool {
	var sides sync.WaitGroup
	failures := make([]error, len(j.migrations))
	for i, migration := range j.migrations {
		sides.Go(func() { failures[i] = migration.Run(ctx) })
	}
	sides.Wait()
	err := errors.Join(failures...)
	warnUnfinished(ctx, "the migration", err)
	return err == nil
}

// warnUnfinished logs the failure of work that will be taken up again, unless the process is merely stopping.
func warnUnfinished(ctx context.Context, work string, err error) {
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		slog.WarnContext(ctx, work+" will go on later", "error", err)
	}
}
