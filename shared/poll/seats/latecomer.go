package seats

import (
	"context"
	"time"

	"headcount/shared/platform/fault"
)

const (
	// A caller beyond the seats waits for grace after the line has stopped moving, before trying for seats that were
	// abandoned. Each rank adds a little, which keeps those callers in order too.
	grace        = 150 * time.Millisecond
	gracePerRank = 500 * time.Microsecond
	// stallTime is how long a block with room must stand still for its seats to count as abandoned.
	stallTime = 4 * turnTime
	// maxPause bounds the time between such a caller's reads.
	maxPause = 160 * time.Millisecond
	// throttledPace is how many times as slowly a line moves on a throttled table, and so how much longer such a caller
	// sleeps there, up to maxThrottledPause. Its patience grows with its sleeps.
	throttledPace     = 4
	maxThrottledPause = 400 * time.Millisecond
	// maxHopelessWait is how long a caller without hope may hold an instance, only to hear that nothing is left.
	maxHopelessWait = time.Second
)

// waitBehindLine holds back a caller who came too late for tickets that stand for seats, until the pool has too little
// left or seats have plainly been abandoned. It reports which. The caller waits only once.
func (l *Line) waitBehindLine(ctx context.Context, r Room, need Need, request Request) (short bool, err error) {
	s := l.standings[need]
	if s.rank == 0 {
		return false, nil
	}
	l.standings[need] = standing{number: s.number}
	if fallback, has := request.Fallback[need.Pool]; has && !r.Lacks(fallback) {
		if err := l.draw(ctx, r, fallback); err != nil {
			return false, err
		}
		s.hopeless = s.hopeless && l.standings[fallback].hopeless
	}
	watched := l.allocator.anyBlock(l.layout.Pool(need.Pool))
	for patience := grace + time.Duration(s.rank)*gracePerRank; ; patience = l.paced(stallTime) {
		block, short, err := l.watch(ctx, need, s, watched, patience)
		if err != nil || short {
			return short, err
		}
		if block.Room > 0 {
			// The caller takes over the next turn there. A party goes on to search for the rest.
			l.standings[need] = standing{number: s.number, turns: []turn{{watched, block.Turn + 1, block.Turn + 1}}}
			return false, nil
		}
		room, err := l.findAbandoned(ctx, need, s.rank)
		if err != nil || len(room) == 0 {
			return err == nil, err
		}
		watched = room[0].BlockID
	}
}

// watch reads a block until it has not moved for some time, or until its pool is known to have too little.
func (l *Line) watch(
	ctx context.Context, need Need, s standing, id BlockID, patience time.Duration,
) (block Block, short bool, err error) {
	a := l.allocator
	lastTaken, still := -1, time.Duration(0)
	for pause := turnTime; ; pause = min(2*pause, maxPause) {
		// A block that has filled has nothing more to tell.
		if lastTaken < 0 || block.Room > 0 {
			blocks, err := l.readBlocks(ctx, id)
			if err != nil {
				return block, false, err
			}
			block = blocks[0]
		}
		lineLeft := time.Duration(block.Room) * turnTime
		if wait := l.paced(lineLeft); s.hopeless && wait > maxHopelessWait {
			return block, false, tooCrowded(wait)
		}
		if block.Room == 0 {
			if r, err := a.probe(ctx, l.layout, need.Pool, s.scout); err != nil || r.Lacks(need) {
				return block, err == nil, err
			}
		}
		if block.Taken != lastTaken {
			lastTaken, still = block.Taken, 0
		}
		if still >= patience {
			return block, false, nil
		}
		sleep := min(max(pause, lineLeft), patience-still)
		if err := a.Timing.Pause(ctx, min(l.paced(sleep), max(sleep, maxThrottledPause))); err != nil {
			return block, false, err
		}
		still += sleep
	}
}

// paced is how long a stretch of the line takes on the table as the caller has found it.
func (l *Line) paced(usual time.Duration) time.Duration {
	if l.throttled {
		return usual * throttledPace
	}
	return usual
}

func tooCrowded(wait time.Duration) error {
	return &fault.Refusal{
		Kind: fault.Limited, Code: "rate_limited", RetryAfter: min(wait, 10*time.Second),
		Detail: "more people are ahead of you than there are seats; send the same request after Retry-After",
	}
}

// findAbandoned lists blocks with room, the best to watch first, or none if they have too little. Callers with spare
// tickets read all blocks if the table can afford it, and spread over them by rank so that they do not collide.
func (l *Line) findAbandoned(ctx context.Context, need Need, rank int) (Blocks, error) {
	a := l.allocator
	r, err := a.Look(ctx, l.layout, nil, nil)
	if err != nil {
		return nil, err
	}
	var seen Blocks
	if rank == lastRank || l.throttled {
		seen, err = l.findRoom(ctx, r, need)
	} else if seen, err = a.Store.Blocks(ctx, l.layout, l.layout.Pool(need.Pool).BlockIDs()); err == nil {
		err = a.Prove(ctx, l.layout, r, need.Pool, seen)
	}
	if err != nil || seen.Room() < need.Seats {
		return nil, err
	}
	room := seen.WithRoom()
	return room[(rank-1)%len(room):], nil
}
