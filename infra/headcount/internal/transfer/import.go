package transfer

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"headcount/client"
	"headcount/infra/headcount/internal/userfile"
)

// writers is how many bases are sent at once.
const writers = 16

// Foreign leaves out the rows that were exported from the very counter that
// they would go into. A base is added to what was counted, so such a row would
// count the same visits twice.
//
// A counter is known by its key and the millisecond of its creation. One that
// was deleted since the export has lost that, and gets its counts back.
func Foreign(ctx context.Context, group client.Group, file userfile.Counts) ([]*userfile.Base, error) {
	if !slices.ContainsFunc(file.Rows, func(row *userfile.Base) bool { return row.CreatedAt != 0 }) {
		return file.Rows, nil
	}
	// Lines tell the rows apart, and a bit for each is the least that a million of them can cost.
	var ownLines big.Int
	for entry, err := range group.All(ctx) {
		if err != nil {
			return nil, err
		}
		if row := file.Find(entry.Key); row != nil && row.CreatedAt == entry.CreatedAt.UnixMicro() {
			ownLines.SetBit(&ownLines, row.Line, 1)
		}
	}
	isOwn := func(row *userfile.Base) bool { return ownLines.Bit(row.Line) == 1 }
	return slices.DeleteFunc(slices.Clone(file.Rows), isOwn), nil
}

// Import sets each row's base, and calls step after each. A base replaces the
// one before, so an import that stops can be run again from the start.
func Import(ctx context.Context, group client.Group, rows []*userfile.Base, step func()) error {
	writing, running := errgroup.WithContext(ctx)
	writing.SetLimit(writers)
	var done atomic.Int64
	for _, row := range rows {
		if running.Err() != nil {
			break
		}
		writing.Go(func() error {
			if err := group.SetBase(running, row.Key, row.Base); err != nil {
				return fmt.Errorf("line %d: %w", row.Line, err)
			}
			done.Add(1)
			step()
			return nil
		})
	}
	if err := writing.Wait(); int(done.Load()) < len(rows) {
		return fmt.Errorf("the import stopped after %d of %d counters, and is safe to run again: %w",
			done.Load(), len(rows), cmp.Or(context.Cause(ctx), err))
	}
	return nil
}
