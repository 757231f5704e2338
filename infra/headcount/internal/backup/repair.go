package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/poll/polltable"
)

// Repaired is what a repair checked and changed.
type Repaired struct {
	Polls    int `json:"polls"`
	Counters int `json:"counters"`
	// Writes counts the items that were put or deleted.
	Writes        int            `json:"writes"`
	RepairedPolls []RepairedPoll `json:"repaired_polls"`
	// Conflicts names the polls whose ballots contradict each other. Only their owner can choose which is to go.
	Conflicts []string `json:"conflicts,omitempty"`
}

// RepairedPoll is a poll that had something wrong.
type RepairedPoll struct {
	ID    string   `json:"id"`
	Notes []string `json:"notes,omitempty"`
}

// Repair recomputes what is derived, in a table that nothing else is writing to.
func (t Table) Repair(ctx context.Context) (Repaired, error) {
	defer t.Progress.End()
	repaired := Repaired{RepairedPolls: []RepairedPoll{}}
	items, err := newSpool()
	if err != nil {
		return repaired, err
	}
	defer items.close()
	if err := t.sortOut(ctx, items, func(dynamo.Item) error { return nil }); err != nil {
		return repaired, err
	}
	batch := t.newBatch()
	write := func(w dynamo.Write) error {
		repaired.Writes++
		if batch.add(w); batch.full() {
			return batch.send(ctx)
		}
		return nil
	}
	err = t.polls(ctx, items, func(p poll.Poll, item dynamo.Item) error {
		if p.Deleting {
			return write(dynamo.Write{Key: item.Key(), Delete: true})
		}
		before, rebuild := repaired.Writes, t.rebuildOf(ctx, p, items, write)
		rebuild.AtRest = true
		notes, err := rebuild.Run()
		if errors.Is(err, polltable.ErrConflict) {
			repaired.Conflicts, err = append(repaired.Conflicts, fmt.Sprintf("poll %s: %v", p.ID, err)), nil
		}
		if repaired.Polls++; repaired.Writes > before {
			repaired.RepairedPolls = append(repaired.RepairedPolls, RepairedPoll{p.ID, notes})
		}
		for _, part := range polltable.Parts(p) {
			delete(items.parts, part)
		}
		return err
	})
	if err == nil {
		err = removeOrphans(items, write)
	}
	if err == nil {
		err = batch.send(ctx)
	}
	if err != nil {
		return repaired, err
	}
	slices.SortFunc(repaired.RepairedPolls, func(a, b RepairedPoll) int { return strings.Compare(a.ID, b.ID) })
	clear(items.parts)
	groups, err := t.rebuildGroups(ctx)
	repaired.Counters, repaired.Writes = groups.Counters, repaired.Writes+groups.Repaired
	return repaired, err
}

// removeOrphans deletes what is left of polls that are no more, unless a task will.
func removeOrphans(left *spool, write func(dynamo.Write) error) error {
	for part := range left.parts {
		sweep := polltable.Part{Owner: part.Owner, Kind: polltable.SweepItems}
		if part.Kind == polltable.PollItems || part.Kind == polltable.TaskItems || len(left.parts[sweep]) > 0 {
			continue
		}
		for item, err := range left.items(part) {
			if err == nil {
				err = write(dynamo.Write{Key: item.Key(), Delete: true})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
