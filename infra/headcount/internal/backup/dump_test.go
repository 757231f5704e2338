package backup

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"headcount/infra/headcount/local"
	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
	"headcount/shared/poll/polltable"
)

func (s site) tableAt(endpoint string) *dynamo.Table {
	return dynamo.Open(local.Cloud(endpoint), s.Table(), s.Timing)
}

// dumpAmid takes a dump in small pages, and calls traffic before each of its reads.
func (s site) dumpAmid(pageSize int, traffic func(contention.Call)) (File, error) {
	proxy := contention.Start(testbed.DynamoDB())
	defer proxy.Close()
	var oneAtATime sync.Mutex
	proxy.Intercept(func(call contention.Call) contention.Fault {
		oneAtATime.Lock()
		traffic(call)
		return contention.Fault{After: oneAtATime.Unlock}
	})
	s.table.DB, s.table.PageSize = s.tableAt(proxy.URL), pageSize
	var text bytes.Buffer
	_, dumpErr := s.table.Dump(s.T.Context(), &text)
	file, err := Check(bytes.NewReader(text.Bytes()))
	testbed.Equal(s.T, "the file is whole", err == nil, dumpErr == nil)
	return file, dumpErr
}

// stir makes one move in a sale, which may be refused, and counts a visit.
func (s site) stir(pick func(int) int) {
	voter := fmt.Sprint("?voter=", pick(12))
	receipt := func() string {
		_, rest, _ := strings.Cut(s.Backend("GET "+p+"/ballot"+voter, "").Body, `"id":"`)
		id, _, _ := strings.Cut(rest, `"`)
		return "&receipt=" + id
	}
	switch pick(12) {
	case 0:
		s.Backend("DELETE "+p+"/ballot"+voter, "")
	case 1:
		s.Backend("POST "+p+"/releases"+voter+receipt(), "")
	case 2, 3, 4:
		s.Backend("POST "+p+"/confirmations"+voter+receipt(), "")
	case 5:
		s.Backend("POST "+p+"/erasures"+voter, "")
	case 6:
		s.Backend("POST "+p+"/codes", fmt.Sprintf(`{"codes":["%d"]}`, pick(1000)))
	case 7:
		s.Advance(7 * time.Hour)
		s.Backend("POST /v1/flush", "")
		s.RunTasks()
	default:
		s.Backend("PUT "+p+"/ballot"+voter, fmt.Sprintf(`{"seats":%d,"choices":["%c"]}`, 1+pick(2), "ab"[pick(2)]))
	}
	s.Backend(fmt.Sprint("POST /v1/counters/blog/visits?key=", pick(3)), "")
}

func TestADumpUnderTrafficRestoresToTalliesThatEqualBallotsAndTotalsThatEqualCounters(t *testing.T) {
	t.Parallel()
	restored := 0
	for seed := range uint64(3) {
		old, pick := on(testbed.New(t)), testbed.Dice(seed)
		old.do("PUT "+p+` {"title":"T","capacity":8,"max_seats":2,"waitlist":3,"hold_seconds":40000,"codes":true,`+
			`"options":[{"id":"a","capacity":4},{"id":"b"}]}`, "POST "+p+`/codes {"codes":["A","B"]}`,
			"PUT "+p+`/ballot?voter=ann {"choices":["b"]}`, "POST "+p+"/confirmations?voter=ann&receipt=$ann")
		for range 15 {
			old.stir(pick)
		}
		old.do("POST /v1/flush")
		flushed := old.auditGroup("blog")
		file, err := old.dumpAmid(4, func(call contention.Call) {
			if call.Operation == "Scan" || pick(8) == 0 {
				old.stir(pick)
			}
		})
		if err != nil {
			testbed.Contains(t, err.Error(), "moved too much", "poll p: ")
			continue
		}
		restored++
		s := heirOf(old, on(testbed.New(t)))
		s.restore(file)
		testbed.Equal(t, "what is left to repair", s.repair().Writes, 0)
		for range 2 {
			s.Advance(time.Minute)
			s.RunTasks()
			_, ballots := s.audit("p")
			testbed.Contains(t, fmt.Sprint(ballots), "ann seated[b] 1 true")
			testbed.Equal(t, "all that was flushed is there", s.auditGroup("blog") >= flushed, true)
			for range 10 {
				s.stir(pick)
			}
			s.do("POST /v1/flush")
		}
	}
	testbed.Equal(t, "some dump succeeded", restored > 0, true)
}

func TestADumpNamesAPollThatMovesTooMuchAndFails(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.do("PUT " + p + ` {"title":"T","capacity":1,"when_full":"stay_open"}`)
	// Two voters in different partitions take turns in the one seat, so that each has it whenever they are read.
	voterIn, seated := map[string]string{}, "nobody"
	seat := func(voter string) {
		s.Backend("DELETE "+p+"/ballot?voter="+seated, "")
		s.Backend("PUT "+p+"/ballot?voter="+voter, "").Want("201")
		seated = voter
	}
	for i := 0; len(voterIn) < 2; i++ {
		seat(fmt.Sprint(i))
		for key, item := range s.snapshot() {
			if b, _ := polltable.DecodeBallot(item); b.Voter == seated {
				voterIn[key.PK] = seated
			}
		}
	}
	_, err := s.dumpAmid(1, func(call contention.Call) {
		if call.Operation == "Scan" {
			s.Advance(time.Second)
			s.Backend("PATCH "+p, fmt.Sprintf(`{"closes_at":%q}`, s.Now().Add(time.Hour).Format(time.RFC3339))).Want("200")
		} else if call.Operation == "Query" && voterIn[call.Partitions()[0]] != "" {
			seat(voterIn[call.Partitions()[0]])
		}
	})
	testbed.Contains(t, fmt.Sprint(err), "moved too much", "poll p: ", "they take 2 of the poll's capacity, which has 1")
}

func TestADumpLeavesOutAPollThatIsDeletedMeanwhile(t *testing.T) {
	t.Parallel()
	old := newSite(t)
	old.do(lives["sale"][:6]...)
	pages := 0
	file, err := old.dumpAmid(len(old.Items())/2, func(call contention.Call) {
		if call.Operation != "Scan" {
			return
		}
		if pages++; pages == 2 {
			old.Backend("DELETE "+p, "").Want("204")
		}
	})
	testbed.Must(t, err)
	testbed.Equal(t, "items", file.Items, 0)
}

func TestADumpHasTasksAfterPollsAndPollsAfterTheirParts(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.do(lives["sale"][:6]...)
	var order []string
	for item, err := range s.dump().items(0) {
		testbed.Must(t, err)
		prefix, _, _ := strings.Cut(item.Key().PK, "#")
		if prefix != "polls" && prefix != "task" {
			prefix = "part"
		}
		order = append(order, prefix)
	}
	testbed.Equal(t, "order", slices.Compact(order), []string{"part", "polls", "task"})
}
