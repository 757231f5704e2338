package seats

import (
	"context"
	"errors"
	"slices"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/random"
)

const (
	// spareTickets is how many tickets a pool gives beyond its seats. Their holders get any seats that others abandon.
	// Whoever comes later costs no write.
	spareTickets = 64
	// lastRank is the rank of those who have no spare ticket.
	lastRank = 900
)

// LaneID names a lane within a layout.
type LaneID struct {
	Pool  PoolID
	Index int
}

// Lane is an atomic counter that hands out tickets, one for each seat. Of L lanes, the one with index i gives the
// tickets i, i+L, i+2L and so on, and ticket t leads to block t mod the number of blocks.
type Lane struct {
	LaneID
	// Issued starts again with each generation, and Ever does not.
	Issued, Ever int
	IssuedAt     time.Time
}

// Draw asks a lane for tickets.
type Draw struct {
	LaneID
	Tickets int
	// Limit, if set, makes the draw fail with fault.ErrStale instead of taking Issued beyond it.
	Limit int
	At    time.Time
}

// seatsOf is how many of a lane's tickets stand for a seat.
func (p Pool) seatsOf(lane LaneID) int { return share(p.Free, p.lanes(), lane.Index) }

// left is how many of those it still has. It is negative once the lane gives spare ones.
func (p Pool) left(lane Lane) int { return p.seatsOf(lane.LaneID) - lane.Issued }

// lastToFill lists the blocks that the last tickets lead to, where the last free seats usually are.
func (p Pool) lastToFill() []BlockID {
	var ids []BlockID
	for back := range min(p.MaxTake+3, p.Blocks, p.Free) {
		ids = append(ids, BlockID{Pool: p.ID, Index: (p.Free - 1 - back) % p.Blocks})
	}
	return ids
}

// lineTime is long enough for the holders of all of a pool's tickets to have had their turns.
func (p Pool) lineTime() time.Duration {
	return min(time.Second+time.Duration(p.Free/p.Blocks)*2*turnTime, 20*time.Second)
}

// standing is where a caller stands in the line for one pool. The zero standing means that there is no line.
type standing struct {
	// number is the lane's Ever after the draw, or 0 if there was none.
	number int
	// turns is set for tickets that stand for seats.
	turns []turn
	// rank is set for anyone else who must wait: 1 for the first caller beyond the seats.
	rank int
	// scout is set for the 1st, 2nd, 4th, 8th… spare ticket of a lane. Its holder looks whether the pool is sold out,
	// and the others wait to hear. If some scouts die, later ones remain.
	scout bool
	// hopeless is set for one who found even the spare tickets gone.
	hopeless bool
}

// turn is consecutive turns at one block, of one seat each. A block's first turn is 1.
type turn struct {
	block       BlockID
	first, last int
}

// standingOf is that of the caller who drew the last n tickets that a lane gave.
func (p Pool) standingOf(lane Lane, n int) standing {
	s := standing{number: lane.Ever}
	ticket := func(issued int) int { return (issued-1)*p.lanes() + lane.Index }
	if spare := -p.left(lane); spare > 0 {
		s.rank, s.scout = min(ticket(lane.Issued)+1-p.Free, lastRank), spare&(spare-1) == 0
		return s
	}
	for issued := lane.Issued - n + 1; issued <= lane.Issued; issued++ {
		block, number := BlockID{Pool: p.ID, Index: ticket(issued) % p.Blocks}, ticket(issued)/p.Blocks+1
		if i := slices.IndexFunc(s.turns, func(t turn) bool { return t.block == block }); i >= 0 {
			s.turns[i].last = number
		} else {
			s.turns = append(s.turns, turn{block: block, first: number, last: number})
		}
	}
	return s
}

// draw takes tickets with one plain write. DynamoDB queues those, where it would cancel transactions.
func (a *Allocator) draw(ctx context.Context, l Layout, r Room, need Need) (standing, error) {
	if r.SoldOut.hasSoldOut(need.Pool) {
		return standing{}, nil
	}
	s, err := a.drawFromLeastUsedLane(ctx, l, need)
	if errors.Is(err, fault.ErrContended) {
		return standing{rank: lastRank}, nil
	}
	return s, err
}

// drawFromLeastUsedLane compares two lanes, which keeps all of them level without every caller reading each. Only as
// the tickets run out does it read them all.
//
// A party draws only from a lane that has tickets for all of it. The last few are then left for smaller parties, who
// take them in order, where tickets that were drawn and not used would be fought over.
func (a *Allocator) drawFromLeastUsedLane(ctx context.Context, l Layout, need Need) (drawn standing, err error) {
	p := l.Pool(need.Pool)
	all := random.Shuffled(a.Random, p.LaneIDs())
	for ids := all[:min(2, len(all))]; ; ids = all {
		lanes, err := a.Store.Lanes(ctx, l, ids)
		if err != nil {
			return drawn, err
		}
		lane := slices.MaxFunc(lanes, func(a, b Lane) int { return p.left(a) - p.left(b) })
		draw, fits := Draw{LaneID: lane.LaneID, Tickets: 1, At: a.Now()}, p.left(lane) >= need.Seats
		switch {
		case fits && need.Seats > 1:
			draw.Tickets, draw.Limit = need.Seats, p.seatsOf(lane.LaneID)
		case fits:
		case drawn.number > 0:
			return drawn, nil
		case -p.left(lane) >= spareTickets/len(all) && !a.lineIsOver(p, lane):
			return standing{rank: lastRank, hopeless: true}, nil
		case len(ids) < len(all):
			continue
		case a.lineIsOver(p, lane):
			return standing{}, nil
		case p.left(lane) > 0:
			return standing{rank: spareTickets}, nil
		}
		lane, err = a.Store.Draw(ctx, l, draw)
		if errors.Is(err, fault.ErrStale) {
			continue // Others were quicker, or the next read finds the layout outdated.
		}
		if err != nil {
			return drawn, err
		}
		drawn = p.standingOf(lane, draw.Tickets)
		if drawn.rank == 0 || !fits || len(all) == 1 {
			return drawn, nil
		}
	}
}

// lineIsOver is true if every holder of a lane's tickets is done, so that there is nobody to wait for.
func (a *Allocator) lineIsOver(p Pool, lane Lane) bool {
	return a.Now().Sub(lane.IssuedAt) > p.lineTime()
}
