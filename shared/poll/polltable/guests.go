package polltable

import (
	"context"
	"errors"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/poll"
)

// signedGuests is how many of an address's last guests leave the id of their write in its count. That keeps a write
// which is sent twice from counting twice, and from being taken for one guest too many.
const signedGuests = 50

var guestsKind = dynamo.NewKind[storedGuests]("count of guests", 1)

type storedGuests struct {
	Counted int `dynamodbav:"counted"`
}

// CountGuest implements booking.GuestStore. It reads first, so that an address which is over its limit costs no write.
func (t *Table) CountGuest(ctx context.Context, p poll.Poll, address string, write poll.Stamp) error {
	key, signature := guests(p).key(hashed(p, address)), "g_"+write.ID
	item, err := t.db.Get(ctx, key)
	if err != nil {
		return err
	}
	before, err := guestsKind.Decode(item)
	if err != nil {
		return err
	}
	if before.Counted >= p.GuestsPerAddress {
		return poll.ErrGuestLimit
	}
	e := new(dynamo.Edit).Set("v", dynamo.N(guestsKind.Format)).Add("counted", 1)
	e.Require("(" + dynamo.Absent + " OR counted < " + e.Value("most", dynamo.N(p.GuestsPerAddress)) + ")")
	if p.GuestsPerAddress-before.Counted <= signedGuests {
		e.Set(signature, dynamo.Bool(true)).Require("attribute_not_exists(" + signature + ")")
	}
	if err = t.db.Update(ctx, e.On(key)); errors.Is(err, fault.ErrStale) {
		if item, err = t.db.Get(ctx, key); err == nil && item[signature] == nil {
			err = poll.ErrGuestLimit
		}
	}
	if err != nil || before.Counted > 0 {
		return err
	}
	return t.undoIfSwept(ctx, p, key)
}
