package poll

import (
	"slices"

	"headcount/shared/poll/seats"
)

// A poll's pools are its seats, the places on its waiting list, and the seats of each capped option. An option's pool
// has the option's index as its id.
const (
	SeatPool     seats.PoolID = -1
	WaitlistPool seats.PoolID = -2
)

const (
	maxWaitlistBlocks = 32
	// optionBlocks is shared among the capped options.
	optionBlocks = 256
)

// pools lays out the pools as if no seat were taken.
func (d Definition) pools() []seats.Pool {
	pools := []seats.Pool{d.Pool(SeatPool, seats.BlocksFor(d.Capacity), d.Capacity)}
	if d.Waitlist > 0 {
		pools = append(pools, d.Pool(WaitlistPool, min(d.Waitlist, maxWaitlistBlocks), d.Waitlist))
	}
	capped := d.cappedPools()
	for _, id := range capped {
		capacity := d.CapacityOf(id)
		pools = append(pools, d.Pool(id, min(seats.BlocksFor(capacity), optionBlocks/len(capped)), capacity))
	}
	return pools
}

// Pool describes one of the poll's pools. A ballot takes one place on the list, however many seats it asks for.
func (d Definition) Pool(id seats.PoolID, blocks, free int) seats.Pool {
	if id == WaitlistPool {
		return seats.Pool{ID: id, Blocks: blocks, Free: free, MaxTake: 1, Numbered: true}
	}
	return seats.Pool{ID: id, Blocks: blocks, Free: free, MaxTake: d.MaxSeats}
}

// CapacityOf is the size of a pool.
func (d Definition) CapacityOf(pool seats.PoolID) int {
	switch pool {
	case SeatPool:
		return d.Capacity
	case WaitlistPool:
		return d.Waitlist
	default:
		return d.Options[pool].Capacity
	}
}

func (d Definition) cappedPools() (pools []seats.PoolID) {
	for i, option := range d.Options {
		if option.Capacity > 0 {
			pools = append(pools, seats.PoolID(i))
		}
	}
	return pools
}

// SeatPools lists the pools in which a seat takes room: all but the waiting list.
func (d Definition) SeatPools() []seats.PoolID { return append(d.cappedPools(), SeatPool) }

// NeedsOf is the room that some seats with these choices take, the poll's own seats first.
func (d Definition) NeedsOf(choices Choices, n int) []seats.Need {
	needs := []seats.Need{{Pool: SeatPool, Seats: n}}
	for _, pool := range d.cappedPools() {
		if slices.Contains(choices, int(pool)) {
			needs = append(needs, seats.Need{Pool: pool, Seats: n})
		}
	}
	return needs
}

// WaitlistNeed is what a ballot needs to wait.
var WaitlistNeed = seats.Need{Pool: WaitlistPool, Seats: 1}
