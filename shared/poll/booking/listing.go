package booking

import (
	"context"
	"iter"
	"slices"

	"headcount/shared/poll"
	"headcount/shared/poll/lifecycle"
)

const (
	// choicesPerPage keeps a page within what a Lambda can return, however many slots each ballot holds.
	choicesPerPage = 30_000
	// itemsPerPage bounds the time of a page that passes over many voters.
	itemsPerPage = 20_000
)

// ListingStore lists voters.
type ListingStore interface {
	// Ballots lists the items of all voters in a fixed order. One that is erased meanwhile may come twice.
	Ballots(ctx context.Context, p poll.Poll, after string, pageSize int) iter.Seq2[poll.Listed[poll.Ballot], error]
}

// Listing lists the ballots that have seats.
type Listing struct {
	store ListingStore
	polls *lifecycle.Polls
}

// Filter narrows a listing. A field that is empty lets all through.
type Filter struct {
	Option string
	State  poll.State
}

// Page returns some ballots, and the position after which the next page starts, if there is one.
func (l *Listing) Page(
	ctx context.Context, pollID string, filter Filter, after string, limit int,
) (page []poll.Receipt, next string, err error) {
	p, err := l.polls.Find(ctx, pollID)
	var option int
	if err == nil && filter.Option != "" {
		option, err = p.ParseChoice("option", filter.Option)
	}
	if err != nil {
		return nil, "", err
	}
	page = []poll.Receipt{}
	choices, items := 0, 0
	for listed, err := range l.store.Ballots(ctx, p, after, limit+1) {
		if err != nil {
			return nil, "", err
		}
		b := listed.Entry.At(l.polls.Now())
		wanted := b.State.HasSeat() && (filter.State == "" || b.State == filter.State) &&
			(filter.Option == "" || slices.Contains(b.Choices, option))
		if items == itemsPerPage || wanted && (len(page) == limit || choices >= choicesPerPage) {
			return page, next, nil
		}
		if wanted {
			page, choices = append(page, p.Receipt(b)), choices+len(b.Choices)
		}
		items, next = items+1, listed.Position
	}
	return page, "", nil
}

// All yields each ballot once. It holds every receipt that it has given, so its callers stop early on a large poll.
func (l *Listing) All(ctx context.Context, pollID string) iter.Seq2[poll.Receipt, error] {
	const pageSize = 10_000
	return func(yield func(poll.Receipt, error) bool) {
		p, err := l.polls.Find(ctx, pollID)
		if err != nil {
			yield(poll.Receipt{}, err)
			return
		}
		given := map[string]bool{}
		for listed, err := range l.store.Ballots(ctx, p, "", min(p.Capacity, pageSize)) {
			if b := listed.Entry.At(l.polls.Now()); err != nil || b.State.HasSeat() && !given[b.ID] {
				if given[b.ID] = true; !yield(p.Receipt(b), err) {
					return
				}
			}
		}
	}
}
