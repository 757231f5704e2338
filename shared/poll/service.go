package poll

import (
	"context"
	"iter"
	"log/slog"
	"time"

	"headcount/shared/platform/fault"
)

// Store keeps polls. A write whose conditions fail reports fault.ErrStale and
// changes nothing.
type Store interface {
	DefinitionStore
	SeatStore
	BallotStore
}

// DefinitionStore keeps the polls themselves.
type DefinitionStore interface {
	// Poll reports ErrNotFound if there is none.
	Poll(ctx context.Context, id string) (Poll, error)
	// Polls lists polls by id, expecting to be asked for about pageSize of them.
	Polls(ctx context.Context, after string, pageSize int) iter.Seq2[Poll, error]
	// Create stores the blocks and then, unless its id is taken, the poll.
	Create(ctx context.Context, p Poll, blocks []Block) error
	// Amend applies a change of title, capacity or times as one transaction.
	Amend(ctx context.Context, amendment Amendment) error
	// MarkFilled sets Filled, if the poll's terms are the same.
	MarkFilled(ctx context.Context, p Poll) error
	// BeginClose sets Closing, after which the poll's terms cannot change.
	BeginClose(ctx context.Context, p Poll) error
	// EndClose sets ClosedAt, unless it is set.
	EndClose(ctx context.Context, p Poll, at time.Time) error
	// Discard removes the poll, and leaves its blocks and ballots to be swept.
	Discard(ctx context.Context, p Poll, at time.Time) error
	// Sweep removes the blocks and ballots of a poll that is no more.
	Sweep(ctx context.Context, incarnation string) error
	// Unswept lists the incarnations that are due to be swept.
	Unswept(ctx context.Context, now time.Time) ([]string, error)
}

// SeatStore keeps the blocks.
type SeatStore interface {
	// Blocks reads blocks in the order asked. One that is gone is fault.ErrStale.
	Blocks(ctx context.Context, p Poll, ids []BlockID) ([]Block, error)
	// CloseBlock closes a block that is open.
	CloseBlock(ctx context.Context, p Poll, id BlockID) error
	// Commit applies a move as one transaction.
	Commit(ctx context.Context, p Poll, move Move) error
}

// BallotStore keeps the ballots.
type BallotStore interface {
	// Ballot is nil if the voter has none. It never sees half of a move.
	Ballot(ctx context.Context, p Poll, voter string) (*Ballot, error)
	// Ballots lists ballots in a fixed order, with the erased ones last. One
	// that is erased during the listing may come up twice.
	Ballots(ctx context.Context, p Poll, after string, pageSize int) iter.Seq2[ListedBallot, error]
	// Erase parts a ballot from its voter, if it is still at that revision.
	Erase(ctx context.Context, p Poll, ballot Ballot) error
}

// ListedBallot is a ballot in a listing, which can resume after its Position.
type ListedBallot struct {
	Ballot
	Position string
}

// Service runs polls. It keeps no state, so any number may serve one poll.
type Service struct {
	Store  Store
	Now    func() time.Time
	Timing fault.Timing
}

// stamp is the time as it is stored and shown.
func (s *Service) stamp() time.Time { return s.Now().UTC().Truncate(time.Millisecond) }

// withPoll runs attempt on the current poll, and again on a fresh read for as
// long as it finds the poll changed or contended.
func withPoll[T any](ctx context.Context, s *Service, id string, attempt func(Poll) (T, error)) (T, error) {
	return fault.Retry(ctx, s.Timing, func() (T, error) {
		p, err := s.load(ctx, id)
		if err != nil {
			var none T
			return none, err
		}
		return attempt(p)
	})
}

// load reads a poll. If a close has begun, it finishes that first: to answer
// "closed" while some block still took ballots would be untrue.
func (s *Service) load(ctx context.Context, id string) (Poll, error) {
	p, err := s.Store.Poll(ctx, id)
	if err != nil {
		return Poll{}, err
	}
	return s.finishClose(ctx, p)
}

// markFilled spares latecomers the blocks. Nothing else depends on it, since
// the blocks of a full poll say the same.
func (s *Service) markFilled(ctx context.Context, p Poll) {
	if p.Filled {
		return
	}
	if err := s.Store.MarkFilled(ctx, p); err != nil {
		slog.DebugContext(ctx, "left the poll unmarked", "poll", p.ID, "error", err)
	}
}
