package oldpolls

import (
	"context"
	"errors"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/poll"
	"headcount/shared/poll/polltable"
	"headcount/shared/task"
)

// All migrates every poll, and turns the old list of polls to sweep into tasks. It can be cut off at any point, and a
// repeat skips what is done. One poll that fails holds up no other.
func (m Migration) All(ctx context.Context, timing fault.Timing) (failure error) {
	for _, step := range []struct {
		partitions []string
		do         func(context.Context, dynamo.Item) (again bool, err error)
	}{{polltable.Polls.Partitions(), m.Poll}, {[]string{chorePartition}, m.convertChore}} {
		for item, err := range m.DB.Query(ctx, dynamo.Range{Partitions: step.partitions, Expect: 1000}) {
			if err != nil || ctx.Err() != nil {
				return errors.Join(failure, err, ctx.Err())
			}
			failure = errors.Join(failure, m.untilDone(ctx, timing, item, step.do))
		}
	}
	return failure
}

func (m Migration) untilDone(
	ctx context.Context, timing fault.Timing, item dynamo.Item, do func(context.Context, dynamo.Item) (bool, error),
) error {
	key, stale := item.Key(), false
	return fault.RetryDo(ctx, timing, func() (err error) {
		for again := true; again && err == nil; stale = true {
			if stale {
				item, err = m.DB.Get(ctx, key)
			}
			if again = false; err == nil && len(item) > 0 {
				again, err = do(ctx, item)
			}
		}
		return err
	})
}

var choreKind = dynamo.NewKind[oldChore]("chore", 2)

// oldChore listed either the remains of a poll, or with PollID a live poll for the schedule to look at.
type oldChore struct {
	Incarnation string         `dynamodbav:"sk"`
	DueAt       dynamo.Instant `dynamodbav:"due_at"`
	Blocks      []byte         `dynamodbav:"blocks"`
	Lanes       []byte         `dynamodbav:"lanes"`
	Partitions  []string       `dynamodbav:"partitions"`
	PollID      string         `dynamodbav:"poll_id"`
}

// convertChore also stops a create of an older release that is under way, whose last write needs its chore.
func (m Migration) convertChore(ctx context.Context, item dynamo.Item) (again bool, err error) {
	chore, err := choreKind.Decode(item)
	if err != nil {
		return false, err
	}
	remove := new(dynamo.Edit).RequireEqual("due_at", item["due_at"]).On(item.Key())
	if remove.Delete = true; chore.PollID != "" {
		return false, m.DB.Delete(ctx, remove)
	}
	of := chore.Incarnation
	remains := polltable.Remains{
		Items:      []dynamo.Key{polltable.TallyKey(of), polltable.UploadsKey(of), requeuesKey(of)},
		Partitions: append(polltable.BallotPartitions(poll.Poll{Incarnation: of}), chore.Partitions...),
	}
	for _, id := range blockIDs(chore.Blocks) {
		remains.Items = append(remains.Items, polltable.BlockKey(of, id))
	}
	for _, id := range blockIDs(chore.Lanes) {
		remains.Items = append(remains.Items, laneKey(of, id))
	}
	return false, m.DB.Transact(ctx, remove, task.Put(remains.Task(of, time.Time(chore.DueAt))))
}
