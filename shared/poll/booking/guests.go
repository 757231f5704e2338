package booking

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"

	"headcount/shared/poll"
	"headcount/shared/poll/lifecycle"
	"headcount/shared/poll/seats"
)

// ErrNoGuests means that a poll takes no guests. It is for the route to word, since that depends on who asks.
var ErrNoGuests = errors.New("the poll takes no guests")

// GuestStore counts guests.
type GuestStore interface {
	// CountGuest counts a guest from an address, and reports poll.ErrGuestLimit if the poll takes no more from there.
	CountGuest(ctx context.Context, p poll.Poll, address string, write poll.Stamp) error
}

// Guests lets in anyone with the link.
type Guests struct {
	store GuestStore
	polls *lifecycle.Polls
}

// Admit makes a voter for a browser, also before the poll opens. The address is a keyed hash.
func (g *Guests) Admit(ctx context.Context, pollID string, caller poll.Voter, address string) (poll.Voter, error) {
	var admitting poll.Poll
	err := g.polls.WithKept(ctx, pollID, func(p poll.Poll) error {
		if err := caller.CheckToken(p.TokenScope()); err != nil {
			return err
		}
		if admitting = p; !p.Guests {
			return ErrNoGuests
		}
		if err := refusalOfNewcomer(ctx, g.polls, p); !errors.Is(err, poll.ErrNotOpen) {
			return err
		}
		return nil
	})
	if err != nil {
		return poll.Voter{}, err
	}
	var id [16]byte
	rand.Read(id[:])
	guest := poll.Voter{ID: "guest:" + hex.EncodeToString(id[:]), TokenScope: admitting.TokenScope()}
	return guest, g.store.CountGuest(ctx, admitting, address, g.polls.Stamp())
}

// refusalOfNewcomer is the answer, by the sold-out notes alone, to a newcomer who would take anything.
func refusalOfNewcomer(ctx context.Context, polls *lifecycle.Polls, p poll.Poll) error {
	room, err := polls.Seats.Look(ctx, p.Layout, nil, nil)
	if err != nil {
		return err
	}
	for _, pool := range p.Layout.Pools {
		if room.SoldOut.Full(pool.ID) {
			room.Scarce[pool.ID] = seats.Blocks{}
		}
	}
	return poll.Decide(poll.Situation{Poll: p, Now: polls.Now(), Room: room}, p.BestChance(room.SoldOut)).Refusal
}
