package counter

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"headcount/shared/platform/fault"
)

// randomRow keeps its numbers small, so that ties are common. As in the table, a revision has only one change.
func randomRow(dice *rand.Rand) Row {
	revision := Revision{Epoch: dice.Int64N(2), Step: dice.Int64N(3)}
	return Row{
		Epoch: dice.Int64N(2), Visits: Split{PC: dice.Int64N(3), Mobile: dice.Int64N(3)},
		Revision: revision, Change: Sums{PC: revision.Step, Other: -revision.Epoch}, Stamp: time.Unix(dice.Int64N(3), 0),
	}
}

func TestRowsJoinTheSameInAnyOrder(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 0))
	for range 5000 {
		a, b, c := randomRow(dice), randomRow(dice), randomRow(dice)
		joined := a.join(b)
		if joined != b.join(a) || joined.join(b) != joined || joined.join(c) != a.join(b.join(c)) {
			t.Fatalf("the order matters for %+v, %+v and %+v", a, b, c)
		}
		joined.Stamp = a.Stamp
		if a.covers(b) != (joined == a) {
			t.Fatalf("covers is %v for %+v and %+v", a.covers(b), a, b)
		}
	}
}

func TestAStateCoversOnlyWhatItWouldNotLose(t *testing.T) {
	first, second := Day{"2027-03-01", Split{PC: 2}}, Day{"2027-03-02", Split{PC: 1}}
	stored := State{Epoch: 1, Counted: Split{PC: 2}, BaseVersion: 1, Days: []Day{first}}
	for name, c := range map[string]struct {
		change func(*State)
		covers bool
	}{
		"the same":              {func(*State) {}, true},
		"the next day":          {func(s *State) { s.Counted.PC, s.Days = 3, []Day{first, second} }, true},
		"a later epoch":         {func(s *State) { *s = State{Epoch: 2} }, true},
		"an earlier epoch":      {func(s *State) { s.Epoch, s.Counted.PC = 0, 9 }, false},
		"an older base":         {func(s *State) { s.BaseVersion = 0 }, false},
		"fewer on one device":   {func(s *State) { s.Counted = Split{PC: 1, Mobile: 9} }, false},
		"the stored day is cut": {func(s *State) { s.Days = []Day{{first.Date, Split{PC: 1}}, second} }, false},
		"the stored day lacks":  {func(s *State) { s.Counted.PC, s.Days = 9, []Day{second} }, false},
	} {
		live := stored
		c.change(&live)
		if live.covers(stored) != c.covers {
			t.Errorf("%s: covers is %v", name, !c.covers)
		}
	}
}

func FuzzCursors(f *testing.F) {
	now := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	for _, seed := range []string{"", "#", "7#/a#b", "1803859200000#0##", "0#1803859200000#2027-03-01#/a#b", "1#-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, position string) {
		cursor, feedErr := parseFeedCursor(position, now)
		if again, err := parseFeedCursor(cursor.String(), now); feedErr == nil && (err != nil || again != cursor) {
			t.Errorf("%+v came back as %+v, %v", cursor, again, err)
		}
		place, rankErr := parseScore(position)
		if again, err := parseScore(place.position()); err != nil || again != place {
			t.Errorf("%+v came back as %+v, %v", place, again, err)
		}
		for _, err := range []error{feedErr, rankErr} {
			if _, refused := errors.AsType[*fault.Refusal](err); err != nil && !refused {
				t.Errorf("%v is no refusal", err)
			}
		}
	})
}
