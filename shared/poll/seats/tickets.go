package poll

import (
	"context"
	"errors"
	"slices"
	"time"

	"headcount/shared/platform/fault"
)

const (
	// A lane is one item, which gives 1,000 tickets a second. More lanes are faster and keep order less strictly, so a
	// pool gets another only for so many seats, and for so many blocks.
	seatsPerLane  = 250
	blocksPerLane = 8
	// MaxLanes is the most lanes that a pool has.
	MaxLanes = maxPoolBlocks / blocksPerLane

	// spareTickets is how many tickets a pool gives beyond its seats. Their holders get any seats that others abandon.
	// Whoever comes later still waits, but costs no write.
	spareTickets = 64
	// lastRank is the rank of those who came too late for a spare ticket.
	lastRank = 900
)

// LaneID names a lane within a poll.
type LaneID struct {
	Pool  Pool
	Index int
}

// Lane hands out tickets. Of L lanes, the one with index i gives the numbers i+1, i+1+L, i+1+2L and so on.
type Lane struct {
	LaneID
	Issued   int
	IssuedAt time.Time
}

// lineSeats is how many of a pool's tickets stand for a seat.
func (p Poll) lineSeats(pool Pool) int {
	if pool == Seats {
		return p.LineSeats
	}
	return p.capacityOf(pool)
}

// laneCount is a power of two, so that all the tickets for one block come from one lane, in order. The waiting list
// has a single lane, because its tickets are its places.
func (p Poll) laneCount(pool Pool) int {
	if p.MarkCopies == 0 {
		return 0
	}
	lanes := 1
	for pool != Places && lanes*seatsPerLane < p.lineSeats(pool) && 2*lanes*blocksPerLane <= p.blockCount(pool) {
		lanes *= 2
	}
	return lanes
}

// LaneIDs lists the lanes of the given pools.
func (p Poll) LaneIDs(pools ...Pool) []LaneID {
	var ids []LaneID
	for _, pool := range pools {
		for index := range p.laneCount(pool) {
			ids = append(ids, LaneID{Pool: pool, Index: index})
		}
	}
	return ids
}

// left is how many tickets for a seat a lane still has. It is negative once the lane gives spare ones.
func (p Poll) left(lane Lane) int {
	return share(p.lineSeats(lane.Pool), p.laneCount(lane.Pool), lane.Index) - lane.Issued
}

// lastToFill lists the blocks that the last tickets of a pool lead to, where its last free seats usually are.
func (p Poll) lastToFill(pool Pool) []BlockID {
	var ids []BlockID
	for back := range min(4, p.blockCount(pool), p.lineSeats(pool)) {
		ids = append(ids, BlockID{Pool: pool, Index: (p.lineSeats(pool) - 1 - back) % p.blockCount(pool)})
	}
	return ids
}

// ticket is a voter's standing in the line for one pool. The zero ticket means that there is no line to stand in.
type ticket struct {
	// number is 0 if none was drawn.
	number int
	// block and turn are set on a ticket that stands for a seat. Turns start at 1.
	block BlockID
	turn  int
	// rank is set on any other: 1 for the first voter beyond the seats.
	rank int
	// scout is set for the 1st, 2nd, 4th, 8th… spare ticket of a lane. Its holder looks whether the pool is full, and
	// the others wait to hear. If some scouts die, later ones remain.
	scout bool
}

// ticketOf is the ticket that a lane gave last.
func (p Poll) ticketOf(lane Lane) ticket {
	t := ticket{number: (lane.Issued-1)*p.laneCount(lane.Pool) + lane.Index + 1}
	if spare := -p.left(lane); spare > 0 {
		t.rank, t.scout = min(t.number-p.lineSeats(lane.Pool), lastRank), spare&(spare-1) == 0
		return t
	}
	blocks := p.blockCount(lane.Pool)
	t.block, t.turn = BlockID{Pool: lane.Pool, Index: (t.number - 1) % blocks}, (t.number-1)/blocks+1
	return t
}

// drawTicket takes a ticket with one plain write. DynamoDB queues those, where it would cancel transactions.
func (s *Service) drawTicket(ctx context.Context, p Poll, marks Marks, pool Pool) (ticket, error) {
	if p.laneCount(pool) == 0 || marks.hasFilled(p, pool) {
		return ticket{}, nil
	}
	t, err := s.drawFromLeastUsedLane(ctx, p, pool)
	switch {
	case errors.Is(err, fault.ErrStale):
		return ticket{}, nil // The lane is missing: a resize is setting it up, or the poll is gone.
	case errors.Is(err, fault.ErrContended):
		return ticket{rank: lastRank}, nil
	}
	return t, err
}

// drawFromLeastUsedLane compares two lanes, which keeps all of them level without every voter reading each. Only as the
// tickets run out does it read them all.
func (s *Service) drawFromLeastUsedLane(ctx context.Context, p Poll, pool Pool) (drawn ticket, err error) {
	all := shuffled(p.LaneIDs(pool))
	for ids := all[:min(2, len(all))]; ; ids = all {
		lanes, err := s.Store.Lanes(ctx, p, ids)
		if err != nil {
			return drawn, err
		}
		lane := slices.MaxFunc(lanes, func(a, b Lane) int { return p.left(a) - p.left(b) })
		usedUp := p.left(lane) <= 0
		switch {
		case !usedUp:
		case drawn.number > 0:
			return drawn, nil
		case s.Now().Sub(lane.IssuedAt) > p.lineTime(pool):
			return ticket{}, nil // Every holder is done, so there is nobody to wait for.
		case -p.left(lane) >= spareTickets/len(all):
			return ticket{rank: lastRank}, nil
		case len(ids) < len(all):
			continue
		}
		if lane, err = s.Store.DrawTicket(ctx, p, lane.LaneID, s.stamp()); err != nil {
			return drawn, err
		}
		drawn = p.ticketOf(lane)
		if drawn.rank == 0 || usedUp || len(all) == 1 {
			return drawn, nil
		}
	}
}

// lineTime is long enough for the holders of all of a pool's tickets to have had their turns.
func (p Poll) lineTime(pool Pool) time.Duration {
	turns := p.lineSeats(pool) / p.blockCount(pool)
	return min(time.Second+time.Duration(turns)*2*turnTime, 20*time.Second)
}
