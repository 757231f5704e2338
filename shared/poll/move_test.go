package poll

import (
	"flag"
	"os"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"headcount/shared/platform/random"
	"headcount/shared/poll/seats"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// A party is admitted, changes and leaves, again and again. The blocks are only ever told what each move changes.
func TestTheBlocksAlwaysHoldJustWhatABallotTakes(t *testing.T) {
	p := newPoll(t, func(d *Definition) { d.Capacity, d.MaxSeats, d.HoldSeconds, d.Codes = 100, 4, 60, true })
	rapid.Check(t, func(t *rapid.T) {
		source, ballot := random.Seeded(1), Ballot{Voter: "v"}
		taken, counts := map[seats.BlockID]int{}, map[string]int{}
		for range 12 {
			wish := Wish{Submission{Seats: rapid.IntRange(1, 4).Draw(t, "seats")},
				Choices{rapid.IntRange(0, 1).Draw(t, "choice")}}
			move, next := Move{Stamp: NewStamp(noon, source)}, wish.Granted(ballot)
			for _, need := range Decide(Situation{Poll: p, Now: noon, Ballot: ballot}, wish).Needs {
				for range need.Seats {
					id := seats.BlockID{Pool: need.Pool, Index: rapid.IntRange(0, 2).Draw(t, "block")}
					move.Picks = append(move.Picks, seats.Pick{Share: seats.Share{BlockID: id, Seats: 1}})
				}
			}
			switch {
			case !ballot.State.Live():
				next = p.Admitted(next, move.Picks, move.Stamp)
			case ballot.State == Held && rapid.Bool().Draw(t, "changes"):
				next = p.Reseated(next.Moved(Held, move.Stamp), move.Picks)
			case ballot.State == Held && rapid.Bool().Draw(t, "confirms"):
				next, move.Picks = ballot.Moved(Seated, move.Stamp), nil
			default:
				next, move.Picks = ballot.Moved(Released, move.Stamp), nil
			}
			move.Steps, ballot = []Step{{From: ballot, To: next}}, next
			if err := move.Check(); err != nil {
				t.Fatal(err)
			}
			for _, c := range move.Changes(p) {
				if taken[c.BlockID] += c.Taken; c.Room != -c.Taken || c.MinRoom < c.Taken {
					t.Fatalf("%+v could overfill its block", c)
				}
				for name, n := range c.Counts {
					counts[name] += n
				}
			}
			shares, inPool := map[seats.BlockID]int{}, map[seats.PoolID]int{}
			for _, share := range ballot.Shares {
				shares[share.BlockID] += share.Seats
				inPool[share.Pool] += share.Seats
			}
			for _, need := range p.NeedsOf(ballot.Choices, ballot.Seats) {
				if ballot.State.Live() && inPool[need.Pool] != need.Seats {
					t.Fatalf("%+v has a part of its seats", ballot)
				}
			}
			if !reflect.DeepEqual(withoutZeros(taken), shares) || !reflect.DeepEqual(withoutZeros(counts), p.Counts(ballot)) {
				t.Fatalf("the blocks hold %v and count %v, for %+v", taken, counts, ballot)
			}
		}
	})
}

func withoutZeros[K comparable](counts map[K]int) map[K]int {
	for key, n := range counts {
		if n == 0 {
			delete(counts, key)
		}
	}
	return counts
}

func TestAMoveThatTheTableOfStatesLacksIsRefused(t *testing.T) {
	for _, pair := range [][2]State{{Seated, Held}, {Seated, Expired}, {Seated, Waiting}, {Revoked, Seated},
		{Erased, Held}} {
		if (Move{Steps: []Step{{From: Ballot{State: pair[0]}, To: Ballot{State: pair[1]}}}}).Check() == nil {
			t.Errorf("a ballot may move from %s to %s", pair[0], pair[1])
		}
	}
}

func TestAMoveThatTouchesNoSeatStillChecksTheGeneration(t *testing.T) {
	bar := Move{Steps: []Step{{To: Ballot{State: Revoked}}}}
	if changes := bar.Changes(newPoll(t, func(*Definition) {})); len(changes) != 1 || changes[0].Taken != 0 {
		t.Errorf("got %+v", changes)
	}
}

func TestARevisionShowsItsLastFiveWrites(t *testing.T) {
	source := random.Seeded(1)
	first := Revision("").After(NewStamp(noon, source))
	latest := first
	for later := 1; later <= revisionWrites; later++ {
		if latest = latest.After(NewStamp(noon, source)); latest.Follows(first) != (later < revisionWrites) {
			t.Errorf("after %d more writes, %s follows %s: %t", later, latest, first, latest.Follows(first))
		}
	}
}
