package seats

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/random"
)

const (
	// turnTime is about how long one caller needs a block for.
	turnTime = 16 * time.Millisecond
	// nextInLinePause is the least time between the reads of a caller whose turn is next.
	nextInLinePause = 5 * time.Millisecond
	// maxTurnsAsleep bounds one sleep, and so the time lost behind tickets that nobody holds.
	maxTurnsAsleep = 30
	// throttledCall is several times as long as a call usually takes.
	throttledCall = 25 * time.Millisecond
)

// Line chooses blocks for one caller by tickets, so that seats go in the order of arrival and transactions do not
// collide. Wherever tickets do not help, it searches for room instead. The caller keeps it between attempts.
type Line struct {
	allocator *Allocator
	// layout is the one for which the tickets were drawn.
	layout    Layout
	standings map[Need]standing
	// throttled is set once the table has held up one of the caller's calls. From then on the caller reads less, because
	// those who wait take their reads from the budget of those whom they wait for.
	throttled bool
}

// NewLine starts a caller's way through the lines.
func (a *Allocator) NewLine() *Line { return &Line{allocator: a} }

// noteCall follows a call to the table. The client hides a throttle by sending the call again, so only its time shows
// one. A table or a process that is slow for another reason gains as much from fewer reads.
func (l *Line) noteCall(began time.Time) {
	l.throttled = l.throttled || time.Since(began) > throttledCall
}

func (l *Line) readBlocks(ctx context.Context, ids ...BlockID) (Blocks, error) {
	defer l.noteCall(time.Now())
	return l.allocator.Store.Blocks(ctx, l.layout, ids)
}

// Request is what a caller needs.
type Request struct {
	Needs []Need
	// Fallback lists, for a pool, what the caller will ask for if that pool has too little. A caller who seems too late
	// draws its tickets at once, so that the order there is that of arrival, and not that of hearing the bad news.
	Fallback map[PoolID]Need
}

// Choose returns when it is time to try the picks. It is only advice, since the transaction checks each block. If a
// pool seems to have too little room, it returns that pool instead.
func (l *Line) Choose(ctx context.Context, layout Layout, r Room, request Request) ([]Pick, *PoolID, error) {
	if l.layout.Owner != layout.Owner || l.layout.Generation != layout.Generation {
		l.layout, l.standings = layout, map[Need]standing{}
	}
	// The main pool comes last, so that a caller who is too late for another does not use up its tickets.
	others := slices.DeleteFunc(slices.Clone(request.Needs), func(n Need) bool { return n.Pool == layout.Pools[0].ID })
	for _, stage := range [][]Need{others, request.Needs} {
		if err := l.draw(ctx, r, stage...); err != nil {
			return nil, nil, err
		}
		for _, need := range stage {
			if short, err := l.waitBehindLine(ctx, r, need, request); err != nil || short {
				return nil, &need.Pool, err
			}
		}
	}
	picks, err := l.waitForTurn(ctx, request.Needs)
	if err != nil {
		return nil, nil, err
	}
	for _, need := range request.Needs {
		if total(picks, need.Pool) == need.Seats {
			continue
		}
		// Someone without a ticket has been at the blocks, or there are no tickets.
		picks = slices.DeleteFunc(picks, func(pick Pick) bool { return pick.Pool == need.Pool })
		seen, err := l.findRoom(ctx, r, need)
		if err != nil || seen.Room() < need.Seats {
			return nil, &need.Pool, err
		}
		picks = append(picks, seen.Pick(need.Seats)...)
	}
	return picks, nil, nil
}

func total(picks []Pick, pool PoolID) (seats int) {
	for _, pick := range picks {
		if pick.Pool == pool {
			seats += pick.Seats
		}
	}
	return seats
}

// findRoom returns blocks in a random order. If they have too little room, it has noted that for the next attempt.
func (l *Line) findRoom(ctx context.Context, r Room, need Need) (Blocks, error) {
	a := l.allocator
	first := []BlockID{a.anyBlock(l.layout.Pool(need.Pool))}
	if known, scarce := r.Scarce[need.Pool]; scarce {
		first = known.IDs()
	}
	seen, err := a.search(ctx, l.layout, need, first...)
	if err == nil && seen.Room() < need.Seats {
		err = a.Prove(ctx, l.layout, r, need.Pool, seen)
	}
	return random.Shuffled(a.Random, seen), err
}

// draw takes tickets for each of the needs for which the caller has not tried to get any.
func (l *Line) draw(ctx context.Context, r Room, needs ...Need) error {
	needs = slices.DeleteFunc(slices.Clone(needs), func(need Need) bool {
		_, tried := l.standings[need]
		return tried
	})
	defer l.noteCall(time.Now())
	drawn := make([]standing, len(needs))
	var draws errgroup.Group
	for i, need := range needs {
		draws.Go(func() (err error) {
			drawn[i], err = l.allocator.draw(ctx, l.layout, r, need)
			return err
		})
	}
	err := draws.Wait()
	for i, need := range needs {
		l.standings[need] = drawn[i]
	}
	return err
}

// Number follows Choose, and is the caller's number in a Numbered pool. One who had theirs before another caller began
// has the lower one, in any generation.
func (l *Line) Number(ctx context.Context, need Need) (int, error) {
	if l.standings[need].number == 0 {
		draw := Draw{LaneID: LaneID{Pool: need.Pool}, Tickets: 1, At: l.allocator.Now()}
		lane, err := l.allocator.Store.Draw(ctx, l.layout, draw)
		if err != nil {
			return 0, err
		}
		l.standings[need] = standing{number: lane.Ever}
	}
	return l.standings[need].number, nil
}

// waitForTurn watches the blocks that the caller's tickets lead to, until those ahead have had their turns or seem to
// be gone. It leaves out a block that has too little room.
func (l *Line) waitForTurn(ctx context.Context, needs []Need) ([]Pick, error) {
	var turns []turn
	var ids []BlockID
	for _, need := range needs {
		for _, t := range l.standings[need].turns {
			turns, ids = append(turns, t), append(ids, t.block)
		}
	}
	for lastAhead, still := 0, time.Duration(0); len(turns) > 0; {
		blocks, err := l.readBlocks(ctx, ids...)
		if err != nil {
			return nil, err
		}
		picks, ahead := picksFor(turns, blocks)
		if ahead == 0 && lastAhead > 0 {
			// The turn has only just come, and the last caller's transaction may still hold the block.
			return picks, l.allocator.Timing.Pause(ctx, nextInLinePause)
		}
		if ahead != lastAhead {
			lastAhead, still = ahead, 0
		}
		expected := time.Duration(min(ahead, maxTurnsAsleep)) * turnTime
		if ahead == 0 || still >= expected+turnTime {
			return picks, nil
		}
		if l.throttled {
			// Turns only keep transactions apart, and on a throttled table those ahead keep to theirs no longer.
			return picks, l.allocator.Timing.Pause(ctx, expected)
		}
		// The caller wakes a turn early and then looks often, so that the block is hardly ever idle.
		sleep := max(expected-turnTime-still, nextInLinePause)
		if err := l.allocator.Timing.Pause(ctx, sleep); err != nil {
			return nil, err
		}
		still += sleep
	}
	return nil, nil
}

// picksFor also says how many turns come before the caller's, at the block that is furthest behind.
func picksFor(turns []turn, blocks Blocks) (picks []Pick, ahead int) {
	for i, t := range turns {
		if seats := t.last - t.first + 1; blocks[i].Room >= seats {
			picks = append(picks, Pick{Share: Share{BlockID: t.block, Seats: seats}, Seen: blocks[i], Turn: t.last})
			ahead = max(ahead, t.first-1-blocks[i].Turn)
		}
	}
	return picks, ahead
}
