package pollapi

import (
	"context"
	"errors"
	"time"

	"headcount/shared/poll/booking"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

// never is the expiry of a guest's token, which ends with its poll instead.
var never = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)

// GuestToken is a guest's way into one poll.
type GuestToken struct {
	Token     string    `json:"token" doc:"A voter token for this poll. Keep it: it is the guest's only way back to the ballot."`
	Voter     string    `json:"voter" doc:"guest: and 128 random bits."`
	ExpiresAt time.Time `json:"expires_at" doc:"In the year 9999: the token lasts as long as its poll."`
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
	guest, err := a.Desk.Guests.Admit(ctx, in.ID, bearer(ctx), a.keys.Pseudonym("guest "+network.String()))
	if errors.Is(err, booking.ErrNoGuests) {
		err = exchange.Deny("an invitation, as this poll takes no guests")
	}
	if err != nil {
		return nil, err
	}
	token, err := a.keys.Sign(auth.Claims{Voter: guest.ID, Poll: in.ID, Incarnation: guest.TokenScope, Expires: never})
	return &web.Reply[GuestToken]{Body: GuestToken{Token: token, Voter: guest.ID, ExpiresAt: never}}, err
}
