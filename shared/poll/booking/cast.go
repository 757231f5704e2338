package booking

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/poll"
	"headcount/shared/poll/seats"
)

// cast is one request to move a voter's ballot.
type cast struct {
	*Voting
	pollID     string
	voter      poll.Voter
	submission poll.Submission
	arrived    time.Time
	line       *seats.Line
	backoff    *fault.Backoff
	// suspects lists the pools that have seemed to have too little room.
	suspects []seats.PoolID
	sent     sent
	// picks is where the last move that was sent took room.
	picks []seats.Pick

	// poll and ballot are as last read or written. etag is empty until the ballot has been read.
	poll    poll.Poll
	ballot  poll.Ballot
	etag    string
	created bool
}

func (v *Voting) newCast(pollID string, voter poll.Voter, sent poll.Submission) *cast {
	return &cast{
		Voting: v, pollID: pollID, voter: voter, submission: sent, arrived: poll.Instant(v.polls.Now()),
		line: v.polls.Seats.NewLine(), backoff: fault.NewBackoff(v.polls.Timing),
	}
}

// maxSends bounds how old the time on a ballot, and so the start of its hold, can be: about a second. With fewer, the
// callers on a throttled table spend its budget on reading again.
const maxSends = 8

// errReadAgain asks for another attempt at once. Nothing collided, so a pause would only let others overtake.
var errReadAgain = errors.New("read again")

// run repeats attempt until the ballot is as wished, or is refused.
func (c *cast) run(ctx context.Context) error {
	for {
		c.backoff.Begin()
		err := c.attempt(ctx)
		if errors.Is(err, seats.ErrOutdated) {
			c.polls.Forget(c.pollID)
		}
		switch {
		case err == nil:
			return c.followUp(ctx)
		case errors.Is(err, errReadAgain), errors.Is(err, seats.ErrOutdated):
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
	wish, room, err := c.read(ctx)
	if err != nil {
		return err
	}
	if own, committed := c.sent.committed(c.ballot); committed {
		c.settleOn(own)
		return nil
	}
	if c.ballot.Overdue(c.polls.Now()) {
		return c.giveBackHold(ctx)
	}
	v := poll.Decide(poll.Situation{Poll: c.poll, Now: c.polls.Now(), Ballot: c.ballot, Room: room}, wish)
	if v.Action == poll.Keep || v.Action == poll.Refuse {
		return c.confirm(ctx, v, room)
	}
	move, err := c.prepare(ctx, v, wish, room)
	if err != nil {
		return err
	}
	return c.commit(ctx, move)
}

// giveBackHold does all that the hold's task would have, because that task goes with the hold, and this request may yet
// be refused.
func (c *cast) giveBackHold(ctx context.Context) error {
	if _, err := c.expireNow(ctx, c.poll, c.ballot); err != nil {
		return err
	}
	return cmp.Or(c.waitlist.promoteAll(ctx, c.poll, ifFreed), errReadAgain)
}

// commit sends a move. A ticket's seat is kept for its holder, so if the table is only busy, the same move is sent
// again without reading anything.
func (c *cast) commit(ctx context.Context, move poll.Move) error {
	c.sent, c.picks = append(c.sent, move.Steps[0].To), move.Picks
	hasTicket := slices.ContainsFunc(move.Picks, func(pick seats.Pick) bool { return pick.Turn > 0 })
	for sends := 1; !c.tooLate(); sends++ {
		err := c.store.Commit(ctx, c.poll, move)
		if err == nil {
			c.settleOn(move.Steps[0].To)
		}
		if !errors.Is(err, fault.ErrContended) || !hasTicket || sends == maxSends {
			return err
		}
		if err := c.backoff.Pause(ctx, err); err != nil {
			return err
		}
		c.backoff.Begin()
	}
	return errReadAgain
}

// read gets the poll, its room and the voter's item, in that order. The room comes before the item, and is confirmed
// after it, because the last seat may have gone to this very voter.
func (c *cast) read(ctx context.Context) (wish poll.Wish, room seats.Room, err error) {
	if c.poll, err = c.polls.Kept(ctx, c.pollID); err != nil {
		return wish, room, err
	}
	refusal := c.voter.CheckToken(c.poll.TokenScope())
	if refusal == nil {
		wish, refusal = c.poll.Parse(c.submission)
	}
	if refusal != nil {
		// The kept poll may lack a new option, or be a deleted namesake.
		return wish, room, c.confirm(ctx, poll.Verdict{Refusal: refusal}, room)
	}
	if room, err = c.polls.Seats.Look(ctx, c.poll.Layout, c.poll.Pools(wish), c.suspects); err != nil {
		return wish, room, err
	}
	if c.ballot, err = c.store.Ballot(ctx, c.poll, c.voter.ID); err == nil {
		c.etag = c.ballot.ETag()
	}
	return wish, room, err
}

// confirm gives a verdict that commits nothing. No transaction checks what it rests on, so that is read once more.
func (c *cast) confirm(ctx context.Context, v poll.Verdict, room seats.Room) error {
	if _, err := c.findRoom(ctx, v, room); err != nil {
		return err
	}
	if err := c.polls.Seats.Confirm(ctx, c.poll.Layout, room, v.RestsOn); err != nil {
		return err
	}
	return v.Refusal
}

// findRoom checks the room that a verdict assumes, and returns a block that has some.
func (c *cast) findRoom(ctx context.Context, v poll.Verdict, room seats.Room) (block *seats.BlockID, err error) {
	for _, need := range v.MustHaveRoom {
		if block, err = c.polls.Seats.FindRoom(ctx, c.poll.Layout, room, need); err != nil {
			return nil, err
		}
		if block == nil {
			return nil, c.suspect(need.Pool)
		}
	}
	return block, nil
}

// suspect has the next attempt find out how much room a pool really has.
func (c *cast) suspect(pool seats.PoolID) error {
	if slices.Contains(c.suspects, pool) {
		return fault.ErrStale // It keeps gaining and losing room, which is contention.
	}
	c.suspects = append(c.suspects, pool)
	return errReadAgain
}

// tooLate is true if the clock has changed the verdict while the voter waited in line.
func (c *cast) tooLate() bool {
	now := c.polls.Now()
	leavesAtAnyTime := c.submission.Withdraw && c.ballot.State != poll.Seated
	return c.ballot.Overdue(now) || !leavesAtAnyTime && c.poll.Shut(now) != nil
}

// settleOn takes the ballot that this request has stored.
func (c *cast) settleOn(ballot poll.Ballot) {
	c.ballot = ballot
	c.created = slices.ContainsFunc(c.sent, func(b poll.Ballot) bool { return b.ID == ballot.ID && b.Sequence == 1 })
}

// followUp does the work that a move leaves behind. It also runs for a repeat of a request that died, so that whoever
// gets an answer can rely on it being done.
func (c *cast) followUp(ctx context.Context) (err error) {
	c.polls.Seats.AfterTaking(ctx, c.poll.Layout, c.picks)
	switch {
	case c.ballot.State == poll.Waiting:
		c.ballot, err = c.waitlist.afterJoining(ctx, c.poll, c.ballot)
	case !c.created:
		err = c.waitlist.promoteAll(ctx, c.poll, ifFreed)
	}
	return err
}
