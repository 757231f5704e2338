package polltable

import (
	"bytes"
	"compress/flate"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
)

// maxAttendanceBytes keeps the shared tally within the 400 KB of an item.
const maxAttendanceBytes = 380_000

var tallyKind = dynamo.NewKind[storedTally]("shared tally", 1)

type storedTally struct {
	Revision  string         `dynamodbav:"revision"`
	ClaimedAt dynamo.Instant `dynamodbav:"claimed_at"`

	Began        dynamo.Instant `dynamodbav:"began"`
	Stage        int            `dynamodbav:"stage"`
	Taken        int            `dynamodbav:"taken"`
	Waiting      int            `dynamodbav:"waiting"`
	Full         bool           `dynamodbav:"full"`
	LastSeatedAt dynamo.Instant `dynamodbav:"last_seated_at"`
	Votes        []int          `dynamodbav:"votes,omitempty"`
	// Attendance is storedAttendance as deflated JSON, since a watcher is billed by its size.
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

func convert[To, From poll.Attendance | storedCount](list []From) []To {
	converted := make([]To, len(list))
	for i, entry := range list {
		converted[i] = To(entry)
	}
	return converted
}

// SharedTally implements poll.Store.
func (t *Table) SharedTally(ctx context.Context, p poll.Poll) (poll.SharedTally, error) {
	item, err := t.db.Get(ctx, tallyKey(p.Incarnation))
	if err != nil {
		return poll.SharedTally{}, err
	}
	s, err := tallyKind.Decode(item)
	var attendance storedAttendance
	if err == nil && s.Attendance != nil {
		err = json.NewDecoder(flate.NewReader(bytes.NewReader(s.Attendance))).Decode(&attendance)
	}
	return poll.SharedTally{Revision: s.Revision, ClaimedAt: time.Time(s.ClaimedAt), Tally: poll.Tally{
		Began: time.Time(s.Began), Stage: s.Stage, Taken: s.Taken, Waiting: s.Waiting, Full: s.Full,
		LastSeatedAt: time.Time(s.LastSeatedAt), Votes: s.Votes, Names: attendance.Names,
		Slots: convert[poll.Attendance](attendance.Slots), Best: convert[poll.Attendance](attendance.Best),
	}}, err
}

// ClaimTally implements poll.Store. If the poll is gone, the claimant finds that out and drops the item again.
func (t *Table) ClaimTally(ctx context.Context, p poll.Poll, read poll.SharedTally, at time.Time) (string, error) {
	revision := rand.Text()
	e := new(edit).set("v", dynamo.N(tallyKind.Format))
	e.set("revision", dynamo.S(revision)).set("claimed_at", dynamo.Time(at))
	if read.Revision == "" {
		e.require(absent)
	} else {
		e.requireEqual("revision", dynamo.S(read.Revision))
	}
	return revision, t.db.Update(ctx, e.on(tallyKey(p.Incarnation)))
}

// SaveTally implements poll.Store. A tally that is too large is not shared, and its claim is given up.
func (t *Table) SaveTally(ctx context.Context, p poll.Poll, revision string, tally poll.Tally) error {
	stored := storedTally{
		Revision: rand.Text(), Began: dynamo.Instant(tally.Began), Stage: tally.Stage, Taken: tally.Taken,
		Waiting: tally.Waiting, Full: tally.Full, LastSeatedAt: dynamo.Instant(tally.LastSeatedAt), Votes: tally.Votes,
	}
	if p.Schedule != nil {
		var err error
		if stored.Attendance, err = encodeAttendance(p, tally); err != nil {
			return err
		}
	}
	if len(stored.Attendance) > maxAttendanceBytes {
		return t.DropTally(ctx, p)
	}
	save := new(edit).requireEqual("revision", dynamo.S(revision)).on(tallyKey(p.Incarnation))
	save.Put = tallyKind.Encode(stored)
	return t.db.Put(ctx, save)
}

func encodeAttendance(p poll.Poll, tally poll.Tally) ([]byte, error) {
	attendance := storedAttendance{
		Slots: convert[storedCount](tally.Slots), Best: convert[storedCount](tally.Best), Names: tally.Names,
	}
	for i := range attendance.Best {
		if !p.ShowNames {
			attendance.Best[i].Attendees = nil
		}
	}
	var packed bytes.Buffer
	packer, err := flate.NewWriter(&packed, flate.DefaultCompression)
	if err == nil {
		err = errors.Join(json.NewEncoder(packer).Encode(attendance), packer.Close())
	}
	return packed.Bytes(), err
}

// DropTally implements poll.Store.
func (t *Table) DropTally(ctx context.Context, p poll.Poll) error {
	return t.db.Delete(ctx, dynamo.Write{Key: tallyKey(p.Incarnation)})
}
