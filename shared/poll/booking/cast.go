package poll

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"headcount/shared/platform/fault"
)

const maxNameChars = 80

// Submission is a ballot as a voter sends it.
type Submission struct {
	Voter   string
	Choices []string
	// Name is nil to keep the ballot's name, and empty to remove it.
	Name *string
	// PollCreatedAt, if set, refuses the ballot on any other poll with the same id.
	PollCreatedAt time.Time
}

// Cast is Submit for a ballot that has only choices.
func (s *Service) Cast(ctx context.Context, pollID, voter string, choices []string) (Receipt, bool, error) {
	return s.Submit(ctx, pollID, Submission{Voter: voter, Choices: choices})
}

// Submit gives a voter a seat or a place on the waiting list, or changes the ballot of one who has either. It reports
// whether this call made the ballot.
func (s *Service) Submit(ctx context.Context, pollID string, sent Submission) (Receipt, bool, error) {
	c := s.newCast(pollID, sent)
	if err := c.run(ctx); err != nil {
		return Receipt{}, false, c.recordRefusal(ctx, err)
	}
	created := c.held.ID == c.receiptID
	receipt, err := s.completeReceipt(ctx, c.poll, c.held)
	return receipt, created, err
}

// Withdraw gives up a voter's seat or place on the list, if there is one.
func (s *Service) Withdraw(ctx context.Context, pollID, voter string) error {
	c := s.newCast(pollID, Submission{Voter: voter})
	c.withdraw = true
	return c.run(ctx)
}

// blockChooser says in which blocks a voter should try to take room, and returns when it is time to try. It is only
// advice, since the transaction checks each block.
type blockChooser interface {
	// choose returns a block of each pool, or else a pool that looks full.
	choose(ctx context.Context, p Poll, marks Marks, pools []Pool) (picks []Pick, full []Pool, err error)
	// place is the voter's place on the waiting list.
	place(ctx context.Context, p Poll) (int, error)
}

// cast is one request to move a voter's ballot.
type cast struct {
	*Service
	Submission
	pollID   string
	withdraw bool
	arrived  time.Time
	// receiptID is the id of the ballot that this request would create. Finding it stored shows that a move whose
	// reply was lost did commit.
	receiptID string
	chooser   blockChooser
	backoff   *fault.Backoff
	// suspects lists the pools that have looked full.
	suspects []Pool

	// poll and held are as last read or written.
	poll Poll
	held *Ballot
	// picks is where the last move that was sent took room.
	picks []Pick
	// handedOver is set once a withdrawal has committed together with a promotion.
	handedOver bool
}

func (s *Service) newCast(pollID string, sent Submission) *cast {
	return &cast{
		Service: s, Submission: sent, pollID: pollID, arrived: s.stamp(), receiptID: rand.Text(),
		chooser: &line{Service: s}, backoff: fault.NewBackoff(s.Timing),
	}
}

// errReadAgain asks for another attempt at once. Nothing collided, so a pause would only let others overtake.
var errReadAgain = errors.New("read again")

// run repeats attempt until the ballot is as wished, or is refused.
func (c *cast) run(ctx context.Context) error {
	for {
		err := c.attempt(ctx)
		switch {
		case err == nil:
			return c.followUp(ctx)
		case errors.Is(err, errReadAgain):
			err = c.backoff.Check()
		case fault.Retryable(err):
			err = c.backoff.Pause(ctx, err)
		}
		if err != nil {
			return err
		}
	}
}

// attempt reads, decides and commits, once.
func (c *cast) attempt(ctx context.Context) error {
	c.backoff.Begin()
	wished, known, err := c.read(ctx)
	if err != nil {
		return err
	}
	v := decide(situation{poll: c.poll, now: c.Now(), held: c.held, full: known.pools}, wished)
	if v.action == keep || v.action == refuse {
		return c.answer(ctx, v, known)
	}
	move, err := c.prepare(ctx, v, wished, known)
	if err != nil {
		return err
	}
	// The voter may have waited in line since the rules were applied.
	if leavesList := c.withdraw && c.held.is(Waiting); !leavesList && c.poll.shut(c.Now()) != nil {
		return errReadAgain
	}
	c.picks = move.Picks
	if err := c.Store.Commit(ctx, c.poll, move); err != nil {
		return err
	}
	c.held, c.handedOver = move.To, len(move.Promotions) > 0
	return nil
}

// read gets the poll, which pools are full, and the voter's ballot, in that order.
func (c *cast) read(ctx context.Context) (wished wish, known fullness, err error) {
	if c.poll, _, err = c.keptPoll(ctx, c.pollID, keepFor); err != nil {
		return wished, known, err
	}
	wished, badWish := c.parse()
	if badWish != nil {
		// The kept poll may be a deleted namesake with other options.
		if err := c.checkCurrent(ctx, c.poll); err != nil {
			return wished, known, err
		}
		return wished, known, badWish
	}
	if c.poll.shut(c.Now()) == nil {
		if known, err = c.readFullness(ctx, c.poll, c.suspects); err != nil {
			return wished, known, err
		}
	}
	c.held, err = c.Store.Ballot(ctx, c.poll, c.Voter)
	return wished, known, err
}

func (c *cast) parse() (wish, error) {
	if c.withdraw {
		return wish{withdraw: true}, nil
	}
	if !c.PollCreatedAt.IsZero() && !c.PollCreatedAt.Equal(c.poll.CreatedAt) {
		return wish{}, ErrReplaced
	}
	choices, err := c.poll.parseChoices(c.Choices)
	w := wish{choices: choices}
	if c.Name != nil && err == nil {
		w.name = new(strings.TrimSpace(*c.Name))
		if *w.name != "" {
			err = checkLine("name", *w.name, maxNameChars)
		}
	}
	return w, err
}

// answer gives a verdict that commits nothing. No transaction checks what it rests on, so that is read once more.
func (c *cast) answer(ctx context.Context, v verdict, known fullness) error {
	var err error
	if v.needsFreeSeat {
		_, err = c.freeSeat(ctx, known.marks)
	}
	if err == nil {
		err = c.confirmFull(ctx, c.poll, known, v.restsOn)
	}
	if err == nil {
		err = c.checkCurrent(ctx, c.poll)
	}
	if err != nil {
		return err
	}
	return v.refusal
}

// freeSeat finds a block with a free seat, which proves that the poll is not full.
func (c *cast) freeSeat(ctx context.Context, marks Marks) (*BlockID, error) {
	seen, err := c.searchForRoom(ctx, c.poll, marks, Seats, c.poll.lastToFill(Seats)...)
	if err != nil {
		return nil, err
	}
	if seen.full(Seats) {
		return nil, c.suspect(Seats)
	}
	return &shuffled(seen.withRoom())[0].BlockID, nil
}

// suspect has the next attempt find out whether some pools really are full.
func (c *cast) suspect(pools ...Pool) error {
	if !slices.ContainsFunc(pools, func(pool Pool) bool { return !slices.Contains(c.suspects, pool) }) {
		return fault.ErrStale // They keep gaining and losing room, which is contention.
	}
	c.suspects = append(c.suspects, pools...)
	return errReadAgain
}

// followUp does the work that a move leaves behind. It also runs after a move whose reply was lost, and for a repeat
// of a request that died, so that whoever gets an answer can rely on it being done.
func (c *cast) followUp(ctx context.Context) error {
	for _, pick := range c.picks {
		if pick.room() == 1 {
			c.markIfFull(ctx, c.poll, pick.Pool)
		}
	}
	// A newly seated voter has freed nothing, and a hand-over has done its own promotion.
	newlySeated := c.held.is(Seated) && c.held.ID == c.receiptID
	if !c.poll.refillsSeats() || newlySeated || c.handedOver {
		return nil
	}
	promoted, err := c.promoteAll(ctx, c.poll)
	if err != nil || !promoted || !c.held.is(Waiting) {
		return err
	}
	latest, err := c.Store.Ballot(ctx, c.poll, c.Voter)
	if latest.is(Seated) {
		c.held = latest
	}
	return err
}
