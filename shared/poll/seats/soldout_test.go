package seats

import "testing"

func TestANoteHoldsOnlyUntilASeatIsFreed(t *testing.T) {
	const pool = 0
	for name, c := range map[string]struct {
		freed         int
		notes         map[PoolID]Note
		full, hasLine bool
	}{
		"no note":                {3, nil, false, true},
		"no room":                {3, map[PoolID]Note{pool: {Freed: 3}}, true, false},
		"a little room":          {3, map[PoolID]Note{pool: {Freed: 3, Blocks: []int{7}}}, false, true},
		"a seat was freed since": {4, map[PoolID]Note{pool: {Freed: 3}}, false, false},
	} {
		s := SoldOut{Freed: map[PoolID]int{pool: c.freed}, Notes: c.notes}
		if s.Full(pool) != c.full || s.hasSoldOut(pool) == c.hasLine {
			t.Errorf("%s: full is %t, and sold out %t", name, s.Full(pool), s.hasSoldOut(pool))
		}
	}
}

func TestSeatsThatComeBackEndTheNotesUnlessTheirBlockHadRoomForAnyParty(t *testing.T) {
	l := Layout{Pools: []Pool{{MaxTake: 4}}}
	for name, c := range map[string]struct {
		change Change
		ends   bool
	}{
		"seats are taken":               {Change{Room: -1, MinRoom: 1}, false},
		"nothing is known of the block": {Change{Room: 1}, true},
		"it had too little for a party": {Change{Room: 1, MinRoom: 3}, true},
		"it had enough":                 {Change{Room: 1, MinRoom: 4}, false},
	} {
		if got := l.Freed([]Change{c.change}); (len(got) > 0) != c.ends {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAPoolGetsMoreBlocksAsItGrowsAndNeverFewer(t *testing.T) {
	var l Layout
	for _, step := range [][2]int{{10, 10}, {4096, 64}, {4097, 128}, {1_000_000, 256}, {10, 256}} {
		before := l
		l = l.Next([]Pool{{Blocks: BlocksFor(step[0]), Free: step[0]}})
		if l.Pools[0].Blocks != step[1] || l.Copies < before.Copies || l.Generation <= before.Frozen() {
			t.Errorf("%d seats get %+v", step[0], l)
		}
	}
}
