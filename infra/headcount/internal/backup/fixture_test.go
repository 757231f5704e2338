package backup

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/counter/countertable"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/random"
)

const noon = "2027-03-02T12:00:00Z"

type silent struct{}

func (silent) Begin(string, int) {}
func (silent) Add(int)           {}
func (silent) End()              {}

// site is a deployment, with its table as the commands see it.
type site struct {
	*testbed.Stack
	table Table
}

func on(s *testbed.Stack) site {
	s.SetTime(noon)
	return site{s, Table{Host: s.Host(), DB: s.Apps[0].Table, PageSize: 5000, Progress: silent{}}}
}

func newSite(t *testing.T) site { return on(testbed.NewPolls(t, testbed.EventsStayPending)) }

// heirOf is an empty deployment at another's time. Every stack starts from one seed, so it skips the ids that the other
// may have used.
func heirOf(old site, s site) site {
	s.SetTime(old.Now().Format(time.RFC3339))
	for range 20_000 {
		s.Random.IntN(2)
	}
	s.table.Host.Random = random.Seeded(2)
	return s
}

// do sends requests as the backend, each "METHOD PATH BODY" and a second after the last. None may be refused. In a
// path, $ann is the receipt of the voter ann.
func (s site) do(requests ...string) {
	s.T.Helper()
	for _, request := range requests {
		s.Advance(time.Second)
		parts := append(strings.SplitN(request, " ", 3), "")
		if before, voter, found := strings.Cut(parts[1], "$"); found {
			poll, _, _ := strings.Cut(strings.TrimPrefix(before, "/v1/polls/"), "/")
			ballot := s.Backend("GET /v1/polls/"+poll+"/ballot?voter="+voter, "")
			parts[1] = before + testbed.Decode[struct{ ID string }](ballot).ID
		}
		if reply := s.Backend(parts[0]+" "+parts[1], parts[2]); !strings.HasPrefix(reply.Outcome(), "2") {
			s.T.Fatalf("%s: %s", request, reply.Body)
		}
	}
}

type items map[dynamo.Key]dynamo.Item

func (s site) snapshot() items {
	all := items{}
	for _, item := range s.Items() {
		all[item.Key()] = item
	}
	return all
}

// usersItems leaves out the deployment's own notes, and the sums of groups.
func (s site) usersItems() items {
	all := s.snapshot()
	maps.DeleteFunc(all, func(key dynamo.Key, _ dynamo.Item) bool { return !countertable.InDump(key) })
	return all
}

func (s site) load(all items) {
	var writes []dynamo.Write
	for key, item := range all {
		writes = append(writes, dynamo.Write{Key: key, Put: item})
	}
	testbed.Must(s.T, s.table.DB.WriteAll(s.T.Context(), writes...))
}

func (s site) dump() File {
	s.T.Helper()
	var text bytes.Buffer
	_, err := s.table.Dump(s.T.Context(), &text)
	testbed.Must(s.T, err)
	file, err := Check(bytes.NewReader(text.Bytes()))
	testbed.Must(s.T, err)
	return file
}

func (s site) restore(file File) {
	s.T.Helper()
	_, err := s.table.Restore(s.T.Context(), file)
	testbed.Must(s.T, err)
}

func (s site) repair() Repaired {
	s.T.Helper()
	repaired, err := s.table.Repair(s.T.Context())
	testbed.Must(s.T, err)
	return repaired
}

type ballot struct {
	ID, Voter, State, Code string
	Choices                []string
	Seats                  int
}

type view struct {
	Status                         string
	Capacity, Taken, Held, Waiting int
	CodesFree                      int `json:"codes_free"`
	CodesOwed                      int `json:"codes_owed"`
	Options                        []struct {
		ID              string
		Capacity, Votes int
	}
}

// audit checks that the figures of a poll equal its ballots, and that each code is under one receipt. It returns the
// view, the ballots by voter, and the list in order, all without what is random.
func (s site) audit(id string) (view, []string) {
	s.T.Helper()
	list := func(route string) []ballot {
		return testbed.Decode[struct{ Ballots []ballot }](s.Backend("GET /v1/polls/"+id+route+"?limit=1000", "")).Ballots
	}
	reply := s.Backend("GET /v1/polls/"+id, "").Want("200")
	got := testbed.Decode[view](reply)
	want := view{Status: got.Status, Capacity: got.Capacity, Options: slices.Clone(got.Options)}
	for i := range want.Options {
		want.Options[i].Votes = 0
	}
	receipts, holders := map[string]string{}, map[string]string{}
	codes := s.Backend("GET /v1/polls/"+id+"/codes?limit=1000", "")
	for _, code := range testbed.Decode[struct {
		Codes []struct{ Code, Receipt string }
	}](codes).Codes {
		if receipts[code.Code] = code.Receipt; code.Receipt == "" {
			want.CodesFree++
		} else if other, twice := holders[code.Receipt]; twice {
			s.T.Errorf("the receipt %s has %s and %s", code.Receipt, other, code.Code)
		}
		holders[code.Receipt] = code.Code
	}
	var lines []string
	line := func(b ballot) string { return fmt.Sprint(b.Voter, " ", b.State, b.Choices, b.Seats, b.Code != "") }
	for _, b := range list("/ballots") {
		lines, b.Seats = append(lines, line(b)), max(1, b.Seats)
		if want.Taken += b.Seats; b.State == "held" {
			want.Held += b.Seats
		} else if b.Code == "" && b.Voter != "" && strings.Contains(reply.Body, `"codes":true`) {
			want.CodesOwed++
		}
		for i, option := range want.Options {
			if slices.Contains(b.Choices, option.ID) {
				want.Options[i].Votes += b.Seats
			}
		}
		if holders[b.ID] != b.Code || b.Code != "" && receipts[b.Code] != b.ID {
			s.T.Errorf("%s holds the code %q, and the list of codes gives them %q", b.Voter, b.Code, holders[b.ID])
		}
	}
	slices.Sort(lines)
	for _, b := range list("/waitlist") {
		lines, want.Waiting = append(lines, line(b)), want.Waiting+1
	}
	testbed.Equal(s.T, "the view of "+id, got, want)
	if got.Taken > got.Capacity {
		s.T.Errorf("%s is oversold: %+v", id, got)
	}
	return got, lines
}

func (all items) with(other items, keys []dynamo.Key) items {
	mixed := maps.Clone(all)
	for _, key := range keys {
		if mixed[key] = other[key]; other[key] == nil {
			delete(mixed, key)
		}
	}
	return mixed
}
