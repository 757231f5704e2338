package backup

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
	"headcount/shared/poll/polltable"
)

const p = "/v1/polls/p"

// lives holds, for a few polls, requests that make every kind of transaction. "wait" lets holds expire.
var lives = map[string][]string{
	"sale": {
		"PUT " + p + ` {"title":"T","capacity":3,"max_seats":2,"waitlist":2,"hold_seconds":600,"codes":true}`,
		"POST " + p + `/codes {"codes":["A"]}`,
		"PUT " + p + `/ballot?voter=ann {"seats":2}`,
		"PUT " + p + `/ballot?voter=bob`,
		"PUT " + p + `/ballot?voter=cy`,
		"POST " + p + `/confirmations?voter=ann&receipt=$ann`,
		"wait",
		"POST " + p + `/confirmations?voter=cy&receipt=$cy`,
		"POST " + p + `/codes {"codes":["B","C"]}`,
		"POST " + p + `/erasures?voter=ann`,
		"POST " + p + `/releases?voter=cy&receipt=$cy`,
		"PUT " + p + `/ballot?voter=bob`,
		"PUT " + p + `/ballot?voter=dee`,
		"POST " + p + `/close`,
		"wait",
	},
	"vote": {
		"PUT " + p + ` {"title":"T","capacity":2,"waitlist":1,"options":[{"id":"a","capacity":1},{"id":"b"}]}`,
		"PUT " + p + `/ballot?voter=ann {"choices":["b"]}`,
		"PUT " + p + `/ballot?voter=ann {"choices":["a"]}`,
		"PUT " + p + `/ballot?voter=bob {"choices":["a"],"wait":true}`,
		"DELETE " + p + `/ballot?voter=ann`,
		"POST " + p + `/erasures?voter=bob`,
		"PATCH " + p + ` {"capacity":3,"options":[{"id":"c","capacity":1}]}`,
		"DELETE " + p,
	},
	"drop that ends by filling": {
		"PUT " + p + ` {"title":"T","capacity":2,"codes":true}`,
		"POST " + p + `/codes {"codes":["A","B","C","D"]}`,
		"DELETE " + p + `/codes?code=D`,
		"PUT " + p + `/ballot?voter=ann`,
		"PUT " + p + `/ballot?voter=bob`,
		"POST " + p + `/revocations?voter=ann`,
	},
}

// transaction is the table before and after one of them.
type transaction struct {
	cause         string
	at            time.Time
	before, after items
	changed       []dynamo.Key
}

func (s site) record(life []string) (all []transaction) {
	var oneAtATime sync.Mutex
	var cause string
	s.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		if call.Operation != "TransactWriteItems" {
			return contention.Fault{}
		}
		oneAtATime.Lock()
		tx := transaction{cause: cause, at: s.Now(), before: s.snapshot()}
		return contention.Fault{After: func() {
			defer oneAtATime.Unlock()
			tx.after = s.snapshot()
			for _, key := range call.Keys {
				if key := dynamo.Key(key); !reflect.DeepEqual(tx.before[key], tx.after[key]) {
					tx.changed = append(tx.changed, key)
				}
			}
			all = append(all, tx)
		}}
	})
	defer s.Dynamo.Intercept(nil)
	for _, request := range life {
		oneAtATime.Lock()
		cause = request
		oneAtATime.Unlock()
		if request == "wait" {
			s.Advance(11 * time.Minute)
			s.RunTasks()
		} else {
			s.do(request)
		}
	}
	return all
}

// cuts lists the ways to keep one write of a transaction, or all but one. Of writes that are alike it tries the first.
func (tx transaction) cuts() (kept [][]dynamo.Key) {
	tried := map[string]bool{}
	for i, key := range tx.changed {
		kind, _, _ := strings.Cut(key.PK, "#")
		kind += fmt.Sprint(strings.Contains(key.PK, "#seats"), strings.HasSuffix(key.PK, "erased"), tx.after[key] == nil)
		if tried[kind] || len(tx.changed) < 2 {
			continue
		}
		if kept, tried[kind] = append(kept, []dynamo.Key{key}), true; len(tx.changed) > 2 {
			kept = append(kept, slices.Delete(slices.Clone(tx.changed), i, i+1))
		}
	}
	return kept
}

// future is what a poll reads as, and how it goes on: with newcomers, and once every hold has expired.
func (s site) future() (story []string) {
	if s.Backend("GET "+p, "").Outcome() != "200" {
		s.Advance(2 * time.Hour)
		s.RunTasks()
		return []string{fmt.Sprint("no poll, and ", len(s.usersItems()), " items")}
	}
	tell := func(after time.Duration) {
		s.Advance(after)
		s.RunTasks()
		view, ballots := s.audit("p")
		story = append(story, fmt.Sprintf("%+v %q", view, ballots))
	}
	tell(time.Minute)
	body := ""
	if strings.Contains(s.Backend("GET "+p, "").Body, `"options"`) {
		body = `{"choices":["b"]}`
	}
	for i := range 3 {
		story = append(story, s.Backend(fmt.Sprint("PUT ", p, "/ballot?voter=new-", i), body).Outcome())
	}
	tell(2 * time.Hour)
	return story
}

func TestRepairMakesWholeEveryTransactionThatIsCutInTwo(t *testing.T) {
	t.Parallel()
	for name, life := range lives {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := newSite(t)
			transactions := source.record(life)
			if len(transactions) < len(life)-2 {
				t.Fatalf("only %d transactions were seen", len(transactions))
			}
			if name != "vote" {
				transactions = transactions[2:] // Every poll is created in the same way.
			}
			for _, tx := range transactions {
				t.Run(tx.cause, func(t *testing.T) { tx.testCuts(t, source) })
			}
		})
	}
}

func (tx transaction) testCuts(t *testing.T, source site) {
	opened := func(table items) site {
		s := heirOf(source, newSite(t))
		s.SetTime(tx.at.Format(time.RFC3339))
		s.load(table)
		return s
	}
	undone, done := opened(tx.before).future(), opened(tx.after).future()
	for _, kept := range tx.cuts() {
		s := opened(tx.before.with(tx.after, kept))
		s.repair()
		testbed.Equal(t, "what a second repair writes", s.repair().Writes, 0)
		got := s.future()
		// An upload may store only some of its codes, and future has audited those.
		isUpload := strings.Contains(tx.cause, "/codes {")
		if !slices.Equal(got, undone) && !slices.Equal(got, done) && !isUpload && !tx.spendsACode(kept) {
			t.Errorf("with %v and without %v:\n%s\nwant\n%s\nor\n%s", kept, tx.lost(kept),
				strings.Join(got, "\n"), strings.Join(undone, "\n"), strings.Join(done, "\n"))
		}
	}
}

func (tx transaction) lost(kept []dynamo.Key) []dynamo.Key {
	return slices.DeleteFunc(slices.Clone(tx.changed), func(key dynamo.Key) bool { return slices.Contains(kept, key) })
}

// spendsACode is true of the one cut that cannot be told from a code whose holder was removed: a newcomer's code is
// claimed in full, and their ballot is lost. That code is offered to nobody else.
func (tx transaction) spendsACode(kept []dynamo.Key) bool {
	lost := tx.lost(kept)
	isCode := func(key dynamo.Key) bool { return strings.HasPrefix(key.PK, "codes#") }
	return strings.Contains(tx.cause, "/ballot?") && len(lost) == 1 && strings.HasPrefix(lost[0].PK, "ballots#") &&
		slices.ContainsFunc(kept, isCode)
}

// A dump rebuilds each poll too, so a needless write here would also make a restored poll differ from its original.
func TestRepairWritesNothingToAPollThatIsWhole(t *testing.T) {
	t.Parallel()
	for _, rules := range []string{
		`"capacity":3,"codes":true`,
		`"capacity":4,"max_seats":2,"waitlist":2,"when_full":"close"`,
		`"capacity":4,"max_seats":2,"waitlist":2,"hold_seconds":20000,"codes":true`,
	} {
		s := newSite(t)
		s.do("PUT " + p + ` {"title":"T","options":[{"id":"a","capacity":2},{"id":"b"}],` + rules + "}")
		for step := range 60 {
			changes := [][2]string{
				{"POST " + p + "/close"}, {"POST " + p + "/reopen"}, {"POST " + p + "/reopen"},
				{fmt.Sprint("POST ", p, "/revocations?voter=", s.Random.IntN(12))},
				{"PATCH " + p, fmt.Sprintf(`{"capacity":%d}`, 2+s.Random.IntN(4))},
				{"PATCH " + p, fmt.Sprintf(`{"closes_at":%q}`, s.Now().Add(20*time.Hour).Format(time.RFC3339))},
			}
			if i := s.Random.IntN(4 * len(changes)); i < len(changes) {
				s.Backend(changes[i][0], changes[i][1])
			} else {
				s.stir(s.Random.IntN)
			}
			testbed.Equal(t, fmt.Sprint(rules, ": repairs after step ", step), s.repair().RepairedPolls, []RepairedPoll{})
		}
	}
}

func TestRepairRebuildsAPollOfWhichOnlyTheBallotsAndCodesAreLeft(t *testing.T) {
	t.Parallel()
	source := newSite(t)
	source.record(lives["sale"][:len(lives["sale"])-2])
	truth := source.snapshot()
	maps.DeleteFunc(truth, func(key dynamo.Key, _ dynamo.Item) bool {
		part, _ := polltable.PartOf(key)
		return part.Kind > polltable.CodeItems
	})
	s := heirOf(source, newSite(t))
	s.load(truth)
	testbed.Equal(t, "repairs", s.repair().RepairedPolls,
		[]RepairedPoll{{"p", []string{"Seats taken: 3 by its ballots, and 0 by its count."}}})
	testbed.Equal(t, "the future", s.future(), source.future())
}

func TestRepairNamesAnOversoldPollAndRepairsTheOthers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.do("PUT "+p+` {"title":"T","capacity":1,"when_full":"stay_open"}`, "PUT "+p+"/ballot?voter=ann")
	early := s.snapshot()
	s.do("DELETE "+p+"/ballot?voter=ann", "PUT "+p+"/ballot?voter=bob", `PUT /v1/polls/q {"title":"T","capacity":1}`)
	empty := s.snapshot()
	s.do("PUT /v1/polls/q/ballot?voter=cy")
	s.load(empty)
	s.load(early)

	testbed.Contains(t, fmt.Sprint(s.repair().Conflicts), "poll p: ", "they take 2 of the poll's capacity, which has 1")
	view, _ := s.audit("q")
	testbed.Equal(t, "taken in the other poll", view.Taken, 1)
	s.Backend("PUT "+p+"/ballot?voter=dee", "").Want("409 poll_full")
	s.do("PATCH " + p + ` {"capacity":2}`)
	testbed.Equal(t, "what is left to repair", s.repair(), Repaired{Polls: 2, RepairedPolls: []RepairedPoll{}})
}
