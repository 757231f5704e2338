// Package polling wires the rules of polls to the table.
package polling

import (
	"context"

	"headcount/shared/app/host"
	"headcount/shared/migrate/oldpolls"
	"headcount/shared/platform/dynamo"
	"headcount/shared/poll/booking"
	"headcount/shared/poll/lifecycle"
	"headcount/shared/poll/outboxtable"
	"headcount/shared/poll/polltable"
	"headcount/shared/poll/seats"
	"headcount/shared/poll/tally"
	"headcount/shared/task"
)

// Services runs polls on a table.
type Services struct {
	Table *polltable.Table
	Polls *lifecycle.Polls
	Desk  *booking.Desk
	Views *tally.Views
}

// New calls no store.
func New(h host.Host, db *dynamo.Table) Services {
	table := polltable.New(db, oldpolls.Migration{DB: db, Now: h.Now}, h.Random)
	polls := &lifecycle.Polls{
		Store: table, Now: h.Now, Timing: h.Timing, Random: h.Random,
		Seats: &seats.Allocator{Store: table, Now: h.Now, Timing: h.Timing, Random: h.Random},
	}
	outbox := outboxtable.Table{DB: db, Timing: h.Timing}
	return Services{Table: table, Polls: polls, Desk: booking.New(table, outbox, polls), Views: tally.New(table, polls)}
}

// Handlers does the tasks of polls.
func Handlers(h host.Host, db *dynamo.Table) task.Handlers {
	s := New(h, db)
	return task.Handlers{
		task.ExpireHold: func(ctx context.Context, tasks []task.Task) error {
			refs := make([]string, len(tasks))
			for i, t := range tasks {
				refs[i] = t.Detail
			}
			return s.Desk.Holds.Expire(ctx, tasks[0].Subject, refs)
		},
		task.CatchUp:   func(ctx context.Context, tasks []task.Task) error { return s.Desk.CatchUp(ctx, tasks[0].Subject) },
		task.SweepPoll: s.Table.Sweep,
		// An opening is only read ahead, and is of no more use once it is due.
		task.OpenPoll: func(context.Context, []task.Task) error { return nil },
	}
}
