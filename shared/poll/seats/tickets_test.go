package poll

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestTheTicketsOfAllLanesStandForEachSeatOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		capacities := rapid.IntRange(1, 2500)
		d := Definition{Title: "T", Capacity: capacities.Draw(t, "capacity")}
		for i := range rapid.IntRange(0, 6).Draw(t, "options") {
			d.Options = append(d.Options, Option{ID: string(rune('a' + i)), Capacity: capacities.Draw(t, "option")})
		}
		p, err := newPoll("p", d.Normalized(), time.Time{})
		if err != nil {
			t.Fatal(err)
		}
		turns := map[BlockID]map[int]bool{}
		for _, block := range p.emptyBlocks() {
			turns[block.BlockID] = map[int]bool{}
			for turn := range block.Seats {
				turns[block.BlockID][turn+1] = true
			}
		}
		for _, id := range p.LaneIDs(p.Pools()...) {
			for lane := (Lane{LaneID: id, Issued: 1}); p.ticketOf(lane).rank == 0; lane.Issued++ {
				drawn := p.ticketOf(lane)
				if !turns[drawn.block][drawn.turn] {
					t.Fatalf("%+v gives %+v, which is no free seat", lane, drawn)
				}
				delete(turns[drawn.block], drawn.turn)
			}
		}
		for id, left := range turns {
			if len(left) > 0 {
				t.Fatalf("no ticket leads to the turns %v of %+v", left, id)
			}
		}
	})
}
