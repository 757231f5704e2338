package polltable

import (
	"context"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/poll/schedule"
	"headcount/shared/poll/tally"
)

// maxAttendanceBytes keeps the shared tally within the 400 KB of an item.
const maxAttendanceBytes = 380_000

var tallyKind = dynamo.NewKind[storedTally]("shared tally", 1)

type storedTally struct {
	Revision  string         `dynamodbav:"revision"`
	ClaimedAt dynamo.Instant `dynamodbav:"claimed_at"`

	Began        dynamo.Instant `dynamodbav:"began"`
	Generation   int            `dynamodbav:"stage"`
	Taken        int            `dynamodbav:"taken"`
	Held         int            `dynamodbav:"held,omitempty"`
	Waiting      int            `dynamodbav:"waiting"`
	Full         bool           `dynamodbav:"full"`
	LastSeatedAt dynamo.Instant `dynamodbav:"last_seated_at"`
	Votes        []int          `dynamodbav:"votes,omitempty"`
	// Attendance is a packed storedAttendance.
	Attendance []byte `dynamodbav:"attendance,omitempty"`
}

type storedAttendance struct {
	Slots []storedCount `json:"slots"`
	Best  []storedCount `json:"best"`
	Names []string      `json:"names,omitempty"`
}

type storedCount struct {
	Slot      int   `json:"s,omitempty"`
	Available int   `json:"n,omitempty"`
	Attendees []int `json:"who,omitempty"`
}

func convert[To, From schedule.Count | storedCount](list []From) []To {
	converted := make([]To, len(list))
	for i, entry := range list {
		converted[i] = To(entry)
	}
	return converted
}

// SharedTally implements tally.SharedStore.
func (t *Table) SharedTally(ctx context.Context, p poll.Poll) (tally.Shared, error) {
	item, err := t.db.Get(ctx, TallyKey(p.Incarnation))
	if err != nil {
		return tally.Shared{}, err
	}
	s, err := tallyKind.Decode(item)
	var people storedAttendance
	if err == nil && s.Attendance != nil {
		people, err = unpack[storedAttendance](s.Attendance)
	}
	return tally.Shared{Revision: s.Revision, ClaimedAt: time.Time(s.ClaimedAt), Tally: poll.Tally{
		Began: time.Time(s.Began), Generation: s.Generation, Taken: s.Taken, Held: s.Held, Waiting: s.Waiting,
		Full: s.Full, LastSeatedAt: time.Time(s.LastSeatedAt), Votes: s.Votes, Attendance: schedule.Attendance{
			Slots: convert[schedule.Count](people.Slots), Best: convert[schedule.Count](people.Best), Names: people.Names,
		},
	}}, err
}

// ClaimTally implements tally.SharedStore. If the poll is gone, the claimant finds that out and drops the item again.
func (t *Table) ClaimTally(ctx context.Context, p poll.Poll, read tally.Shared, at time.Time) (string, error) {
	revision := t.random.Text()
	e := new(dynamo.Edit).Set("v", dynamo.N(tallyKind.Format))
	e.Set("revision", dynamo.S(revision)).Set("claimed_at", dynamo.Time(at))
	if read.Revision == "" {
		e.Require(dynamo.Absent)
	} else {
		e.RequireEqual("revision", dynamo.S(read.Revision))
	}
	return revision, t.db.Update(ctx, e.On(TallyKey(p.Incarnation)))
}

// SaveTally implements tally.SharedStore. A tally that is too large is not shared, and its claim is given up.
func (t *Table) SaveTally(ctx context.Context, p poll.Poll, revision string, made poll.Tally) error {
	stored := storedTally{
		Revision: t.random.Text(), Began: dynamo.Instant(made.Began), Generation: made.Generation, Taken: made.Taken,
		Held: made.Held, Waiting: made.Waiting, Full: made.Full, LastSeatedAt: dynamo.Instant(made.LastSeatedAt),
		Votes: made.Votes,
	}
	if people := made.Attendance; p.Schedule != nil {
		best := convert[storedCount](people.Best)
		for i := 0; i < len(best) && !p.ShowNames; i++ {
			best[i].Attendees = nil
		}
		stored.Attendance = pack(storedAttendance{Slots: convert[storedCount](people.Slots), Best: best, Names: people.Names})
	}
	if len(stored.Attendance) > maxAttendanceBytes {
		return t.DropTally(ctx, p)
	}
	save := new(dynamo.Edit).RequireEqual("revision", dynamo.S(revision)).On(TallyKey(p.Incarnation))
	save.Put = tallyKind.Encode(stored)
	return t.db.Put(ctx, save)
}

// DropTally implements tally.SharedStore.
func (t *Table) DropTally(ctx context.Context, p poll.Poll) error {
	return t.db.Delete(ctx, dynamo.Write{Key: TallyKey(p.Incarnation)})
}
