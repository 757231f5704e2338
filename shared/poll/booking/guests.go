package poll

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"slices"
	"time"
)

const (
	guestLifeAfterClose = 30 * 24 * time.Hour
	guestLife           = 365 * 24 * time.Hour
)

// ErrNoGuests means that a poll takes no guests. It is for the route to word, since that depends on who asks.
var ErrNoGuests = errors.New("the poll takes no guests")

// Guest is a new voter id, and when a token for it should expire.
type Guest struct {
	Voter     string
	ExpiresAt time.Time
}

// AdmitGuest makes a voter id for a browser, also before the poll opens. The address is a keyed hash.
func (s *Service) AdmitGuest(ctx context.Context, pollID, address string) (Guest, error) {
	p, err := withKeptPoll(ctx, s, pollID, func(p Poll) (Poll, error) {
		if !p.Guests {
			return p, ErrNoGuests
		}
		known, err := s.readFullness(ctx, p, nil)
		if err != nil {
			return p, err
		}
		// A guest is refused as a newcomer would be, except for being early.
		v := decide(situation{poll: p, now: s.Now(), full: known.pools}, p.bestChance(known.pools))
		if !errors.Is(v.refusal, ErrNotOpen) {
			return p, v.refusal
		}
		return p, nil
	})
	if err == nil {
		err = s.Store.CountGuest(ctx, p, address)
	}
	var id [16]byte
	rand.Read(id[:])
	guest := Guest{Voter: "guest:" + hex.EncodeToString(id[:]), ExpiresAt: s.Now().Add(guestLife)}
	if !p.ClosesAt.IsZero() {
		guest.ExpiresAt = p.ClosesAt.Add(guestLifeAfterClose)
	}
	guest.ExpiresAt = guest.ExpiresAt.UTC().Truncate(time.Second)
	return guest, err
}

// bestChance wishes for an option that is not full, if there is one.
func (p Poll) bestChance(full []Pool) (w wish) {
	for option := range p.Options {
		w.choices = Choices{option}
		if !slices.Contains(full, Pool(option)) {
			break
		}
	}
	return w
}
