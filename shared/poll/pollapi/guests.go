package pollapi

import (
	"context"
	"errors"
	"time"

	"headcount/shared/poll"
	"headcount/shared/web"
)

// GuestToken is a guest's way into one poll.
type GuestToken struct {
	Token     string    `json:"token"`
	Voter     string    `json:"voter" doc:"guest: and 128 random bits."`
	ExpiresAt time.Time `json:"expires_at"`
}

func (a api) takesGuests(ctx context.Context, id string) (bool, error) {
	definition, _, err := a.public(ctx, id)
	return definition.Guests, err
}

func (a api) admitGuest(ctx context.Context, in *Target) (*web.Reply[GuestToken], error) {
	exchange := web.From(ctx)
	// One household or phone has a whole /64 of IPv6 addresses to choose from.
	address := exchange.Address()
	network, _ := address.Prefix(min(address.BitLen(), 64)) // The length is always in range.
	guest, err := a.polls.AdmitGuest(ctx, in.ID, a.keys.Pseudonym("guest "+network.String()))
	if errors.Is(err, poll.ErrNoGuests) {
		err = exchange.Deny("an invitation, as this poll takes no guests")
	}
	if err != nil {
		return nil, err
	}
	token, err := a.keys.Sign(guest.Voter, in.ID, guest.ExpiresAt)
	return &web.Reply[GuestToken]{Body: GuestToken{Token: token, Voter: guest.Voter, ExpiresAt: guest.ExpiresAt}}, err
}
