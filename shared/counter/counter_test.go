package counter

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"headcount/shared/platform/fault"
)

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

func TestAJoinOfTwoStatesShowsTheSameInEitherOrderAndNeverLess(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 0))
	split := func() Split { return Split{PC: dice.Int64N(3), Mobile: dice.Int64N(3)} }
	state := func() State {
		version, date := dice.Int64N(2), []Date{"2027-03-01", "2027-03-02"}[dice.IntN(2)]
		return State{
			Epoch: dice.Int64N(2), Counted: split(), BaseVersion: version, Base: Base{Other: 10 - version},
			Days: []Day{{date, split()}}[:dice.IntN(2)],
		}
	}
	for range 5000 {
		a, b := state(), state()
		joined := a.join(b)
		if joined.Count("", "2027-03-02") != b.join(a).Count("", "2027-03-02") ||
			joined.Epoch < a.Epoch || joined.Epoch == a.Epoch && !joined.Counted.Covers(a.Counted) {
			t.Fatalf("%+v and %+v join to %+v", a, b, joined)
		}
	}
}

func TestASpanNamesTheDateThatIsWrong(t *testing.T) {
	week := Span{Usual: 2, Most: 7}
	want := []Day{{Date: "2028-02-29"}, {Date: "2028-03-01"}}
	if days, err := week.Days("", "", "2028-03-01"); !slices.Equal(days, want) {
		t.Errorf("the usual days are %v, %v", days, err)
	}
	for _, c := range []struct {
		from, to Date
		field    string
	}{
		{"2027-02-30", "", "from"}, {"", "1/3/2027", "to"}, {"2027-03-02", "2027-03-01", "from"},
		{"2027-03-01", "2027-03-08", "from"},
	} {
		_, err := week.Days(c.from, c.to, "2027-03-01")
		if refusal, ok := errors.AsType[*fault.Refusal](err); !ok || refusal.Field != c.field {
			t.Errorf("%s to %s: got %#v, want a refusal of %s", c.from, c.to, err, c.field)
		}
	}
}
