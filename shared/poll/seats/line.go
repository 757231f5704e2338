package poll

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// turnTime is about how long one voter needs a block for.
	turnTime = 16 * time.Millisecond
	// nextInLinePause is the time between the reads of a voter whose turn is next.
	nextInLinePause = 5 * time.Millisecond
	// maxTurnsAsleep bounds one sleep, and so the time lost behind tickets that nobody holds.
	maxTurnsAsleep = 30

	// A voter beyond the seats waits this long after the line has stopped moving, before trying for a seat that was
	// abandoned. Each rank adds a little, which keeps those voters in order too.
	grace        = 150 * time.Millisecond
	gracePerRank = 500 * time.Microsecond
	// stallTime is how long a block with room must stand still for its seats to count as abandoned.
	stallTime = 4 * turnTime
	// maxPause bounds the time between such a voter's reads of the marks.
	maxPause = 160 * time.Millisecond
)

// line chooses blocks for one voter by tickets, so that seats go in the order of arrival and transactions do not
// collide. Wherever tickets do not help, it searches for room instead.
type line struct {
	*Service
	// incarnation and terms are those of the poll for which the tickets were drawn.
	incarnation string
	terms       int
	tickets     map[Pool]ticket
}

func (l *line) choose(ctx context.Context, p Poll, marks Marks, pools []Pool) ([]Pick, []Pool, error) {
	if l.incarnation != p.Incarnation || l.terms != p.Terms {
		*l = line{Service: l.Service, incarnation: p.Incarnation, terms: p.Terms, tickets: map[Pool]ticket{}}
	}
	// Options come first, so that a voter who is too late for one does not use up a ticket for a seat.
	options := slices.DeleteFunc(slices.Clone(pools), Pool.Gated)
	for _, stage := range [][]Pool{options, pools} {
		if err := l.draw(ctx, p, marks, stage...); err != nil {
			return nil, nil, err
		}
		for _, pool := range stage {
			if full, err := l.waitBehindLine(ctx, p, marks, pool); err != nil || full {
				// The voter has waited once. Should the pool have room after all, they search for it.
				l.tickets[pool] = ticket{number: l.tickets[pool].number}
				return nil, []Pool{pool}, err
			}
		}
	}
	picks, err := l.waitForTurn(ctx, p, pools)
	if err != nil {
		return nil, nil, err
	}
	for _, pool := range pools {
		if slices.ContainsFunc(picks, func(pick Pick) bool { return pick.Pool == pool }) {
			continue
		}
		seen, err := l.searchForRoom(ctx, p, marks, pool, p.anyBlock(pool))
		if err != nil || seen.full(pool) {
			return nil, []Pool{pool}, err
		}
		picks = append(picks, Pick{Block: shuffled(seen.withRoom())[0]})
	}
	return picks, nil, nil
}

// draw takes a ticket in each of the pools in which the voter has not tried to get one.
func (l *line) draw(ctx context.Context, p Poll, marks Marks, pools ...Pool) error {
	drawn := make([]ticket, len(pools))
	var draws errgroup.Group
	for i, pool := range pools {
		var held bool
		drawn[i], held = l.tickets[pool]
		if !held {
			draws.Go(func() (err error) {
				drawn[i], err = l.drawTicket(ctx, p, marks, pool)
				return err
			})
		}
	}
	err := draws.Wait()
	for i, pool := range pools {
		l.tickets[pool] = drawn[i]
	}
	return err
}

// place is the number of the voter's ticket for the list. One lane gives them all, so a voter who was answered before
// another was sent has the lower number.
func (l *line) place(ctx context.Context, p Poll) (int, error) {
	if l.tickets[Places].number == 0 {
		lane, err := l.Store.DrawTicket(ctx, p, LaneID{Pool: Places}, l.stamp())
		if err != nil {
			return 0, err
		}
		l.tickets[Places] = ticket{number: lane.Issued}
	}
	return l.tickets[Places].number, nil
}

// waitForTurn watches the blocks that the voter's tickets lead to, until those ahead have had their turns or seem to
// be gone. It leaves out a block that has no room.
func (l *line) waitForTurn(ctx context.Context, p Poll, pools []Pool) ([]Pick, error) {
	var ids []BlockID
	for _, pool := range pools {
		if t := l.tickets[pool]; t.turn > 0 {
			ids = append(ids, t.block)
		}
	}
	for lastAhead, still := 0, time.Duration(0); len(ids) > 0; {
		blocks, err := l.readBlocks(ctx, p, ids...)
		var picks []Pick
		ahead := 0
		for _, block := range blocks.withRoom() {
			turn := l.tickets[block.Pool].turn
			picks, ahead = append(picks, Pick{Block: block, OwnTurn: turn}), max(ahead, turn-1-block.Turn)
		}
		if ahead == 0 && lastAhead > 0 && err == nil {
			// The turn has only just come, and the last voter's transaction may still hold the block.
			return picks, l.Timing.Pause(ctx, nextInLinePause)
		}
		if ahead != lastAhead {
			lastAhead, still = ahead, 0
		}
		turns := time.Duration(min(ahead, maxTurnsAsleep)) * turnTime
		if err != nil || ahead == 0 || still >= turns+turnTime {
			return picks, err
		}
		// The voter wakes a turn early and then looks often, so that the block is hardly ever idle.
		sleep := max(turns-turnTime-still, nextInLinePause)
		if err := l.Timing.Pause(ctx, sleep); err != nil {
			return nil, err
		}
		still += sleep
	}
	return nil, nil
}

// waitBehindLine holds back a voter who came too late for a seat's ticket, until the pool is full or a seat has plainly
// been abandoned. Then the voter takes over the next turn at that seat's block.
func (l *line) waitBehindLine(ctx context.Context, p Poll, marks Marks, pool Pool) (full bool, err error) {
	t := l.tickets[pool]
	if t.rank == 0 {
		return false, nil
	}
	if pool == Seats && p.Waitlist > 0 {
		// The order on the list is that of arrival, and not that of learning that the seats are gone.
		if err := l.draw(ctx, p, marks, Places); err != nil {
			return false, err
		}
	}
	watched := p.anyBlock(pool)
	for patience := grace + time.Duration(t.rank)*gracePerRank; ; patience = stallTime {
		block, full, err := l.watch(ctx, p, watched, patience, t.scout)
		if err != nil || full {
			return full, err
		}
		if block.room() > 0 {
			l.tickets[pool] = ticket{number: t.number, block: watched, turn: block.Turn + 1}
			return false, nil
		}
		room, err := l.findAbandoned(ctx, p, pool, t.rank)
		if err != nil || len(room) == 0 {
			return err == nil, err
		}
		watched = room[0].BlockID
	}
}

// watch reads a block until it has not moved for some time, or until its pool is known to be full.
func (l *line) watch(ctx context.Context, p Poll, id BlockID, patience time.Duration, scout bool) (Block, bool, error) {
	lastTaken, still := -1, time.Duration(0)
	for pause := turnTime; ; pause = min(2*pause, maxPause) {
		blocks, err := l.readBlocks(ctx, p, id)
		if err != nil {
			return Block{}, false, err
		}
		block := blocks[0]
		if block.room() == 0 {
			if full, err := l.looksFull(ctx, p, id.Pool, scout); err != nil || full {
				return block, full, err
			}
		}
		if block.Taken != lastTaken {
			lastTaken, still = block.Taken, 0
		}
		if still >= patience {
			return block, false, nil
		}
		sleep := min(max(pause, time.Duration(block.room())*turnTime), patience-still)
		if err := l.Timing.Pause(ctx, sleep); err != nil {
			return block, false, err
		}
		still += sleep
	}
}

// looksFull reads the marks. A scout goes on to read the blocks, and sets the mark for the others.
func (l *line) looksFull(ctx context.Context, p Poll, pool Pool, scout bool) (bool, error) {
	marks, err := l.readMarks(ctx, p)
	if err != nil || marks.full(p, pool) || !scout {
		return marks.full(p, pool), err
	}
	seen, err := l.searchForRoom(ctx, p, marks, pool, p.lastToFill(pool)...)
	return seen.full(pool), err
}

// findAbandoned lists blocks with room, the best to watch first. Voters with spare tickets spread over them by rank,
// so that they do not collide.
func (l *line) findAbandoned(ctx context.Context, p Poll, pool Pool, rank int) (blockList, error) {
	marks, err := l.readMarks(ctx, p)
	if err != nil {
		return nil, err
	}
	if rank == lastRank {
		seen, err := l.searchForRoom(ctx, p, marks, pool)
		return shuffled(seen.withRoom()), err
	}
	seen, err := l.readAllBlocks(ctx, p, pool)
	if err != nil {
		return nil, err
	}
	room := seen.withRoom()
	if len(room) == 0 {
		l.markFull(ctx, p, marks, pool, seen)
		return nil, nil
	}
	return room[(rank-1)%len(room):], nil
}
