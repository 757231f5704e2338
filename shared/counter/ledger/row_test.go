package ledger

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"headcount/shared/counter"
	"headcount/shared/platform/fault"
)

// randomRow keeps its numbers small, so that ties are common. As in the table, a revision has only one change.
func randomRow(dice *rand.Rand) Row {
	revision := Revision{Epoch: dice.Int64N(2), Step: dice.Int64N(3)}
	return Row{
		Epoch: dice.Int64N(2), Visits: counter.Split{PC: dice.Int64N(3), Mobile: dice.Int64N(3)},
		Revision: revision, Change: counter.Sums{PC: revision.Step, Other: -revision.Epoch},
		Stamp: time.Unix(dice.Int64N(3), 0),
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

func TestAGroupTakesInOldDaysUpToTheFirstThatIsOpen(t *testing.T) {
	sealed := func(date counter.Date, opened int64) Day {
		return Day{Date: date, Sealed: true, Change: counter.Sums{PC: 1}, OpenedAt: time.Unix(opened, 0)}
	}
	days := []Day{sealed("2027-02-27", 9), sealed("2027-02-28", 2), {Date: "2027-03-01"}, sealed("2027-03-02", 3)}
	for through, want := range map[counter.Date]Group{
		"2027-02-26": {},
		"2027-02-27": {Through: "2027-02-27", Change: counter.Sums{PC: 1}, OpenedAt: time.Unix(9, 0)},
		"2027-03-31": {Through: "2027-02-28", Change: counter.Sums{PC: 2}, OpenedAt: time.Unix(9, 0)},
	} {
		if got := (Group{}).absorb(days, through); got != want {
			t.Errorf("through %s: got %+v, want %+v", through, got, want)
		}
	}
	if rest := (Group{Through: "2027-02-28"}).rest(); rest != "2027-03-01" {
		t.Errorf("the rest begins on %s", rest)
	}
}
