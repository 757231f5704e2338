package polltable

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/poll/seats"
	"headcount/shared/task"
)

// purgers is how many partitions are emptied at once. At 1,000 writes a second each, that is all that a new on-demand
// table takes.
const purgers = 4

// Remains is what a poll that is no more has left in the table.
type Remains struct {
	Items      []dynamo.Key `json:"items"`
	Partitions []string     `json:"partitions"`
}

// Task is the task that sweeps the remains.
func (r Remains) Task(incarnation string, due time.Time) task.Task {
	return task.Task{Kind: task.SweepPoll, Due: due, Subject: incarnation, Data: pack(r)}
}

// BallotPartitions lists the partitions of a poll's voters.
func BallotPartitions(p poll.Poll) []string {
	return append(ballots(p).Partitions(), anonymousPartition(p))
}

func remainsOf(p poll.Poll) Remains {
	r := Remains{Items: blockKeys(p.Layout, p.Layout.BlockIDs()), Partitions: BallotPartitions(p)}
	r.Items = append(append(r.Items, soldOutKeys(p.Layout)...), TallyKey(p.Incarnation), UploadsKey(p.Incarnation))
	for _, pool := range p.Layout.Pools {
		for index := range pool.MostLanes() {
			r.Items = append(r.Items, laneKey(p.Incarnation, seats.LaneID{Pool: pool.ID, Index: index}))
		}
	}
	add := func(used bool, spreads ...Spread) {
		for i := 0; used && i < len(spreads); i++ {
			r.Partitions = append(r.Partitions, spreads[i].Partitions()...)
		}
	}
	add(p.Waitlist > 0, queue(p))
	add(p.HoldSeconds > 0, expiries(p))
	add(p.Codes, freeCodes(p), Codes(p), Owed(p))
	add(p.RecordRefusals, refusals(p))
	add(p.Guests, guests(p))
	return r
}

func sweepTask(p poll.Poll, due time.Time) task.Task { return remainsOf(p).Task(p.Incarnation, due) }

// SweepPoll implements lifecycle.Store.
func (t *Table) SweepPoll(ctx context.Context, p poll.Poll, discardedAt time.Time) error {
	sweep := sweepTask(p, discardedAt)
	if err := t.Sweep(ctx, []task.Task{sweep}); err != nil {
		return err
	}
	return t.db.WriteAll(ctx, task.Delete(sweep))
}

// Sweep is the handler of task.SweepPoll. The blocks and the other single items go first: once they are gone, no write
// that is still in flight can leave an orphan.
func (t *Table) Sweep(ctx context.Context, tasks []task.Task) error {
	remains, err := unpack[Remains](tasks[len(tasks)-1].Data)
	if err != nil {
		return err
	}
	deletes := make([]dynamo.Write, len(remains.Items))
	for i, key := range remains.Items {
		deletes[i] = dynamo.Write{Key: key, Delete: true}
	}
	if err := t.db.WriteAll(ctx, deletes...); err != nil {
		return err
	}
	purges, purging := errgroup.WithContext(ctx)
	purges.SetLimit(purgers)
	for _, partition := range remains.Partitions {
		purges.Go(func() error { return t.db.Purge(purging, partition, "") })
	}
	return purges.Wait()
}
