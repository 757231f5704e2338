package seats

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func TestTheTicketsOfAllLanesStandForEachFreeSeatOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		capacity := rapid.OneOf(rapid.IntRange(1, 300), rapid.IntRange(1, 20_000)).Draw(t, "capacity")
		p := Pool{
			Blocks: min(BlocksFor(capacity), rapid.SampledFrom([]int{5, 51, maxBlocks}).Draw(t, "most blocks")),
			Free:   capacity - rapid.IntRange(0, capacity).Draw(t, "taken"), MaxTake: rapid.IntRange(1, 10).Draw(t, "party"),
		}
		type seat struct{ block, turn int }
		free := map[seat]bool{}
		for block := range p.Blocks {
			for turn := range p.StartingRoom(block) {
				free[seat{block, turn + 1}] = true
			}
		}
		if len(free) != p.Free || len(p.LaneIDs()) > p.MostLanes() {
			t.Fatalf("%+v has %d free seats and %d lanes", p, len(free), len(p.LaneIDs()))
		}
		for _, id := range p.LaneIDs() {
			lane := Lane{LaneID: id}
			for p.left(lane) > 0 {
				n := min(1+lane.Issued%p.MaxTake, p.left(lane))
				lane.Issued += n
				for _, drawn := range p.standingOf(lane, n).turns {
					for turn := drawn.first; turn <= drawn.last; turn++ {
						if !free[seat{drawn.block.Index, turn}] {
							t.Fatalf("%+v gives %+v, which is no free seat", lane, drawn)
						}
						delete(free, seat{drawn.block.Index, turn})
					}
				}
			}
			lane.Issued++
			if spare := p.standingOf(lane, 1); spare.rank < 1 || !spare.scout || spare.turns != nil {
				t.Fatalf("the first spare ticket of %+v is %+v", lane, spare)
			}
		}
		if len(free) > 0 {
			t.Fatalf("no ticket leads to %v", free)
		}
	})
}
