//go:build tools

package upgrade_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func TestAMigrationThatIsKilledAgainAndAgainLosesNothing(t *testing.T) {
	d := newDeployment(t)
	stored := d.populate()
	if *sampleFile != "" {
		d.save(stored, *sampleFile)
	}
	binary, kills := newBinary(t), 0
	// Each run gets a little further, so the kills fall on every kind of write.
	for finished := false; !finished; kills++ {
		var process atomic.Pointer[os.Process]
		var writes atomic.Int32
		limit := int32(1 + kills/4)
		d.Dynamo.Intercept(func(call contention.Call) (fault contention.Fault) {
			if call.Writes() && writes.Add(1) >= limit {
				fault.Fail, fault.After = writes.Load() > limit, func() { _ = process.Load().Kill() }
			}
			return fault
		})
		migration := d.command(binary, "migrate")
		testbed.Must(t, migration.Start())
		process.Store(migration.Process)
		if finished = migration.Wait() == nil; !finished && migration.ProcessState.Exited() {
			t.Fatalf("the migration failed by itself after %d kills", kills)
		}
	}
	d.Dynamo.Intercept(nil)
	if kills < 5 {
		t.Errorf("the migration was killed only %d times", kills-1)
	}

	// Nothing has read a poll through this release yet, so only the migration can have shut the last one out.
	stop := d.serveOld()
	for _, id := range []string{"open", "resized", "meet", "guests", "thinned"} {
		d.Backend("PUT /v1/polls/"+id+"/ballot?voter=late", "").Want("500 internal_error")
	}
	stop()
	d.migrate(binary)
	for request, want := range stored.Answers {
		if got := d.Backend(request, ""); !testbed.Within(want, testbed.Decode[any](got)) {
			t.Errorf("%s: got %s, want %v", request, got.Body, want)
		}
	}
}

type ballot struct {
	ID, Voter, State, Code string
	Choices                []string
}

// Each poll is migrated in the middle of its rush, by its first request to this release or by two runs of the command.
func TestWithBothReleasesAnsweringNoSeatIsOversoldOrLost(t *testing.T) {
	d, binary := newDeployment(t), newBinary(t)
	d.serveOld()
	old := d.URLs[0]
	for i, rest := range []string{
		`"capacity": 30`, `"capacity": 70, "when_full": "stay_open"`, `"capacity": 30, "waitlist": 10, "codes": true`,
		`"capacity": 30, "when_full": "stay_open", "waitlist": 10`,
	} {
		path := fmt.Sprint("/v1/polls/p", i)
		d.URLs = []string{old}
		poll := testbed.Decode[struct{ Capacity, Waitlist int }](d.Backend("PUT "+path,
			`{"title": "T", "options": [{"id": "a", "capacity": 12}, {"id": "b"}], `+rest+`}`).Want("201"))
		if strings.Contains(rest, "codes") {
			d.tell(path, strings.Fields("upload C1 C2 C3 C4 C5 C6 C7 C8 C9 C10 C11 C12 C13 C14 C15"))
		}
		for v := range 5 {
			d.Backend(fmt.Sprint("PUT ", path, "/ballot?voter=leaves-", v), `{"choices": ["a"]}`).Want("201")
		}
		// Most requests go to the last release, which has kept the poll.
		d.URLs = []string{old, old, old, old, d.new[0], old, old, old, old, d.new[1]}
		cast := func(v int) testbed.Response {
			choice := "abb"[v%3 : v%3+1]
			return d.untilAnswered(fmt.Sprint("PUT ", path, "/ballot?voter=", v), `{"choices": ["`+choice+`"]}`)
		}
		told := map[string]string{}
		var replies []testbed.Response
		testbed.Together(func() { replies = testbed.AtOnce(100, cast) }, func() { d.migrate(binary) },
			func() { d.migrate(binary) }, func() {
				for v := range 5 {
					if strings.Contains(rest, "stay_open") {
						d.untilAnswered(fmt.Sprint("DELETE ", path, "/ballot?voter=leaves-", v), "").Want("204")
					}
				}
			})
		d.URLs = d.new
		for v := 100; v < 130; v++ {
			replies = append(replies, cast(v))
		}
		for _, reply := range replies {
			if reply.Status < http.StatusMultipleChoices {
				told[testbed.Decode[ballot](reply).Voter] = testbed.Decode[ballot](reply).ID
			} else if reply.Outcome() != "409 option_full" {
				reply.Want("409 poll_full")
			}
		}
		d.audit(path, told, poll.Capacity, poll.Waitlist)
	}
}

// audit checks that a poll is exactly full, of those who were told so.
func (d deployment) audit(path string, told map[string]string, capacity, waitlist int) {
	list := func(route string) []ballot {
		return testbed.Decode[struct{ Ballots []ballot }](d.Backend("GET "+path+route+"?limit=1000", "")).Ballots
	}
	view := testbed.Decode[struct {
		Taken, Waiting int
		Codes          bool
		Options        []struct{ Votes int }
	}](d.Backend("GET "+path, ""))
	seated, stored, codes, forA := list("/ballots"), map[string]string{}, map[string]int{}, 0
	for _, b := range append(list("/waitlist"), seated...) {
		if !strings.HasPrefix(b.Voter, "leaves-") {
			stored[b.Voter] = b.ID
		}
		if b.Code != "" {
			codes[b.Code]++
		}
		if b.State == "seated" && b.Choices[0] == "a" {
			forA++
		}
	}
	testbed.Equal(d.t, path+": receipts", stored, told)
	testbed.Equal(d.t, path+": ballots, taken, waiting and votes",
		[]int{len(seated), view.Taken, view.Waiting, view.Options[0].Votes},
		[]int{capacity, capacity, waitlist, min(forA, 12)})
	if view.Codes {
		testbed.Equal(d.t, "holders of each code", slices.Collect(maps.Values(codes)), slices.Repeat([]int{1}, 15))
	}
}

func TestWithBothReleasesCountingNoVisitIsLost(t *testing.T) {
	d, binary := newDeployment(t), newBinary(t)
	d.migrate(oldBinary(t))
	d.serveOld()
	const keys, rounds, visits = 5, 4, 100
	for round := range rounds {
		testbed.AtOnce(visits+6, func(i int) bool {
			switch {
			case i < visits:
				d.untilAnswered(fmt.Sprint("POST /v1/counters/blog/visits?key=", i%keys), "",
					"Idempotency-Key", fmt.Sprint(round, "-", i)).Want("200")
			case i == visits && round == 1:
				d.migrate(binary)
			default:
				d.Backend("POST /v1/flush", "") // The last release's may fail.
			}
			return true
		})
		d.URLs = []string{d.URLs[0], d.new[round%2]}
	}
	d.URLs = d.new
	d.Backend("POST /v1/flush", "").Want("200")
	d.Redis.Empty()
	type count struct{ Total int }
	testbed.Equal(t, "counters", testbed.Decode[struct{ Counters []count }](d.Backend("GET /v1/counters/blog/all",
		"")).Counters,
		slices.Repeat([]count{{rounds * visits / keys}}, keys))
	testbed.Equal(t, "total", testbed.Decode[count](d.Backend("GET /v1/counters/blog/totals", "")).Total, rounds*visits)
}
