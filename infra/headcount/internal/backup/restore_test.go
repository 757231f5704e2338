package backup

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/app/notify"
	"headcount/shared/migrate/steps"
	"headcount/shared/platform/dynamo"
	"headcount/shared/poll/outboxtable"
)

// reads is the answer to every read of every poll, counter and key, by its path.
func (s site) reads(voters ...string) map[string]string {
	all := map[string]string{}
	get := func(path string) testbed.Response {
		reply := s.Backend("GET /v1"+path, "")
		if all[path] = reply.Outcome() + " " + reply.Header.Get("ETag"); reply.Status == http.StatusOK {
			all[path] += " " + reply.Body
		} else if reply.Status >= http.StatusInternalServerError {
			s.T.Errorf("%s: %s", path, reply.Body)
		}
		return reply
	}
	get("/keys")
	get("/given-up-events")
	for _, poll := range testbed.Decode[struct{ Polls []struct{ ID string } }](get("/polls")).Polls {
		for _, route := range []string{"", "/ballots", "/ballots.csv", "/waitlist", "/codes", "/best-times"} {
			get("/polls/" + poll.ID + route)
		}
		for _, voter := range voters {
			get("/polls/" + poll.ID + "/ballot?voter=" + voter)
			get("/polls/" + poll.ID + "/attempt?voter=" + voter)
		}
	}
	span := fmt.Sprint("from=", s.Now().AddDate(0, 0, -60).Format(time.DateOnly), "&to=", s.Now().Format(time.DateOnly))
	get("/counters")
	for _, group := range []string{"/counters/blog", "/counters/docs"} {
		for _, route := range []string{"/top", "/top?" + span, "/totals", "/totals/history?" + span} {
			get(group + route)
		}
		for _, counter := range testbed.Decode[counters](get(group + "/all")).Counters {
			get(group + "?key=" + url.QueryEscape(counter.Key))
			get(group + "/history?" + span + "&key=" + url.QueryEscape(counter.Key))
		}
	}
	return all
}

type counters struct {
	Counters []struct {
		Key   string
		Total int
	}
}

// countFor gives two groups some days of visits, with a base and a delete.
func (s site) countFor(days int) {
	for day := range days {
		s.Advance(24 * time.Hour)
		s.do(`POST /v1/counters/blog/batches {"visits":[{"key":"/글#1","by":3},{"key":"/b","device":"mobile"}]}`,
			fmt.Sprint("POST /v1/counters/docs/visits?key=/", day), "POST /v1/flush")
		s.RunTasks()
	}
	s.do(`PUT /v1/counters/blog/base?key=/b {"other":100}`, "DELETE /v1/counters/docs?key=/0", "POST /v1/flush")
}

func TestAfterARestoreEveryReadGivesWhatItGaveAndThePollsGoOn(t *testing.T) {
	t.Parallel()
	const sale, vote, meet = "/v1/polls/sale", "/v1/polls/vote", "/v1/polls/meet"
	old := on(testbed.New(t, testbed.EventsStayPending))
	old.countFor(3)
	old.do(
		"PUT "+sale+` {"title":"T","capacity":4,"max_seats":2,"waitlist":3,"hold_seconds":600,"codes":true,"notify":true}`,
		"POST "+sale+`/codes {"codes":["A","B"]}`,
		"PUT "+sale+`/ballot?voter=ann`, "POST "+sale+"/confirmations?voter=ann&receipt=$ann",
		"PUT "+sale+`/ballot?voter=bob {"seats":2}`, "PUT "+sale+"/ballot?voter=cy",
		"PUT "+sale+`/ballot?voter=dee {"seats":2}`, "PUT "+sale+"/ballot?voter=eve", "PUT "+sale+"/ballot?voter=fay",
		"PUT "+vote+` {"title":"T","capacity":9,"guests":true,"record_refusals":true,`+
			`"options":[{"id":"a","capacity":1},{"id":"b"}]}`,
		"PUT "+vote+`/ballot?voter=ann {"choices":["a"],"name":"Ann \"<b>\""}`, "POST "+vote+"/revocations?voter=bob",
		"PUT "+vote+`/ballot?voter=cy {"choices":["b"]}`, "POST "+vote+"/erasures?voter=cy",
		"PUT "+vote+`/ballot?voter=dee {"choices":["b"]}`, "DELETE "+vote+"/ballot?voter=dee",
		"PUT "+meet+` {"title":"T","capacity":2,"schedule":{"time_zone":"Asia/Seoul","from":"2027-04-01",`+
			`"to":"2027-04-02","day_start":"09:00","day_end":"11:00","slot_minutes":60,"duration_minutes":60}}`,
		"PUT "+meet+`/ballot?voter=ann {"choices":["2027-04-01T09:00:00+09:00"]}`, "POST "+meet+"/close",
		`PUT /v1/polls/gone {"title":"T","capacity":1}`, "DELETE /v1/polls/gone",
	)
	old.Backend("PUT "+vote+"/ballot?voter=eve", `{"choices":["a"]}`).Want("409 option_full")
	guest := testbed.Decode[struct{ Token string }](old.Do("POST "+vote+"/guests", "")).Token
	key := testbed.Decode[struct{ Key string }](old.Backend("POST /v1/keys", `{"name":"k","scopes":["counters:count"]}`))
	outbox := outboxtable.Table{DB: old.table.DB, Timing: old.Timing}
	for _, fail := range []func(context.Context, outboxtable.Event, time.Time) error{outbox.GiveUp, outbox.Postpone} {
		event := outboxtable.Event{ID: old.Random.Text(), At: old.Now(), Queued: old.Now(), Body: []byte(`{"data":{}}`)}
		put := outboxtable.Put(event.ID, event.At, event.Body)
		event.Key = put.Key
		testbed.Must(t, old.table.DB.Put(t.Context(), put))
		testbed.Must(t, fail(t.Context(), event, old.Now()))
	}
	old.Advance(2 * time.Second)

	var delivered atomic.Int64
	backend := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { delivered.Add(1) }))
	defer backend.Close()
	s := heirOf(old, on(testbed.New(t, testbed.EventsStayPending, testbed.Settings{"HEADCOUNT_WEBHOOK_URL": backend.URL})))
	before := old.snapshot()
	s.restore(old.dump())
	testbed.Equal(t, "the table that was dumped", old.snapshot(), before)
	voters := []string{"ann", "bob", "cy", "dee", "eve", "fay"}
	testbed.Equal(t, "reads", s.reads(voters...), old.reads(voters...))
	const changes = "GET /v1/counters/blog/changes"
	feed := old.Backend(changes, "")
	testbed.Equal(t, "the change feed", s.Backend(changes, "").Body, feed.Body)

	job, err := notify.Open(s.Host())
	testbed.Must(t, err)
	job.Timeouts.FirstTry, job.Timeouts.Retry = time.Minute, time.Minute
	testbed.Must(t, job.Drain(t.Context()))
	testbed.Equal(t, "events delivered: seven moves and a retry", delivered.Load(), 8)

	s.do("POST " + sale + "/confirmations?voter=cy&receipt=$cy")
	s.Advance(10 * time.Minute)
	s.RunTasks()
	s.do("POST "+sale+"/confirmations?voter=dee&receipt=$dee", "POST "+sale+`/codes {"codes":["A","C"]}`,
		"PUT "+sale+"/ballot?voter=gus")
	s.Advance(time.Minute)
	s.RunTasks()
	_, ballots := s.audit("sale")
	testbed.Equal(t, "the sale", ballots, []string{
		"ann seated[] 1 true", "cy seated[] 1 true", "dee seated[] 2 true",
		"eve waiting[] 1 false", "fay waiting[] 1 false", "gus waiting[] 1 false",
	})
	for voter, want := range map[string]string{"bob": "409 voter_revoked", "cy": "409 voter_erased", "dee": "201"} {
		s.Backend("PUT "+vote+"/ballot?voter="+voter, `{"choices":["b"]}`).Want(want)
	}
	s.Do("PUT "+vote+"/ballot", `{"choices":["b"]}`, testbed.Bearer(guest)...).Want("201")
	s.Do("POST /v1/counters/blog/visits?key=/b", "", testbed.Bearer(key.Key)...).Want("200")
	s.do("POST /v1/flush")
	testbed.Equal(t, "the group's total", s.auditGroup("blog"), 3*4+100+1)
	cursor := testbed.Decode[struct{ Cursor string }](feed).Cursor
	testbed.Contains(t, s.Backend(changes+"?cursor="+cursor, "").Body, `"key":"/b","total":104`)
}

// auditGroup checks that a group's total equals its counters, and returns it.
func (s site) auditGroup(group string) (sum int) {
	s.T.Helper()
	s.Advance(time.Minute)
	for _, counter := range testbed.Decode[counters](s.Backend("GET /v1/counters/"+group+"/all", "")).Counters {
		sum += counter.Total
	}
	totals := testbed.Decode[struct{ Total int }](s.Backend("GET /v1/counters/"+group+"/totals", ""))
	testbed.Equal(s.T, "the total of "+group, totals.Total, sum)
	return sum
}

func TestARestoreThatIsCutShortAtAnyWriteIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	old := on(testbed.New(t))
	old.countFor(2)
	other := old.dump()
	old.do(lives["sale"][:6]...)
	file := old.dump()
	for cutAt := int64(2); ; cutAt++ {
		s := heirOf(old, newSite(t))
		ctx, cut := context.WithCancel(t.Context())
		var writes atomic.Int64
		s.Dynamo.Intercept(func(call contention.Call) contention.Fault {
			if !call.Writes() || writes.Add(1) < cutAt {
				return contention.Fault{}
			}
			return contention.Fault{Before: cut, Fail: true}
		})
		_, err := s.table.Restore(ctx, file)
		if cut(); err == nil {
			testbed.Equal(t, "enough cuts were tried", cutAt > 8, true)
			return
		}
		testbed.Contains(t, err.Error(), "run it again")
		// A call that was abandoned may still be on its way, so the next run goes past the proxy that refuses it.
		s.table.DB = s.tableAt(testbed.DynamoDB())
		_, err = s.table.Restore(t.Context(), other)
		testbed.Contains(t, fmt.Sprint(err), "a part of another dump")
		_, err = s.table.Dump(t.Context(), io.Discard)
		testbed.Contains(t, fmt.Sprint(err), "was cut short")

		s.restore(file)
		testbed.Equal(t, "items", s.usersItems(), old.usersItems())
		testbed.Equal(t, "what is left to repair", s.repair().Writes, 0)
	}
}

func TestARestoreRefusesATableWithAnyDataAndTakesOneThatHasOnlyRun(t *testing.T) {
	t.Parallel()
	old, s := on(testbed.New(t)), on(testbed.New(t))
	old.do("POST /v1/counters/blog/visits?key=a", "POST /v1/flush")
	file := old.dump()
	s.migrate()
	s.restore(file)
	before := s.snapshot()
	_, err := s.table.Restore(t.Context(), file)
	testbed.Contains(t, fmt.Sprint(err), "it is not empty")
	testbed.Equal(t, "items", s.snapshot(), before)
}

func (s site) migrate() {
	testbed.Must(s.T, steps.OfCounters(s.table.DB, s.Now, s.Timing).Run(s.T.Context()))
}

// oldSite is a deployment on a table as an earlier release stored it.
func oldSite(t *testing.T, sample string) (_ site, stored items) {
	var file struct {
		Now      string
		Settings testbed.Settings
		Items    []json.RawMessage
	}
	text, err := os.ReadFile(filepath.Join(testbed.Root(), "infra", "test", "e2e", "testdata", sample+".json"))
	testbed.Must(t, err)
	testbed.Must(t, json.Unmarshal(text, &file))
	s, stored := on(testbed.New(t, testbed.EventsStayPending, file.Settings)), items{}
	if file.Now != "" {
		s.SetTime(file.Now)
	}
	for _, text := range file.Items {
		item, err := attributevalue.UnmarshalMapJSON(text)
		testbed.Must(t, err)
		stored[dynamo.Item(item).Key()] = item
	}
	return s, stored
}

func TestATableOfAnEarlierFormatDumpsAndRepairsToWhatItsMigrationGives(t *testing.T) {
	t.Parallel()
	for _, sample := range []string{"format-1", "format-2-every-status"} {
		t.Run(sample, func(t *testing.T) {
			t.Parallel()
			migrated, stored := oldSite(t, sample)
			restored, _ := oldSite(t, sample)
			repaired, _ := oldSite(t, sample)
			migrated.load(stored)
			restored.restore(migrated.dump())
			testbed.Equal(t, "the table that was dumped", migrated.snapshot(), stored)
			migrated.migrate()
			repaired.load(stored)
			testbed.Equal(t, "conflicts", repaired.repair().Conflicts, nil)
			testbed.Equal(t, "what a second repair writes", repaired.repair().Writes, 0)

			want := migrated.oldFuture()
			testbed.Equal(t, "restored", restored.oldFuture(), want)
			testbed.Equal(t, "repaired", repaired.oldFuture(), want)
		})
	}
}

// oldFuture is every read once the work that was left is done, and then how each poll takes newcomers.
func (s site) oldFuture() map[string]string {
	polls := testbed.Decode[struct{ Polls []struct{ ID string } }](s.Backend("GET /v1/polls", "")).Polls
	s.Advance(time.Minute)
	s.RunTasks()
	s.Advance(time.Minute)
	all := s.reads("one")
	// Which free code a voter gets is a matter of chance. The poll's view says that they got one.
	maps.DeleteFunc(all, func(path, _ string) bool { return strings.HasPrefix(path, "/polls/owes-a-code/") })
	for _, poll := range polls {
		for _, voter := range []string{"late", "later"} {
			path, body := "/v1/polls/"+poll.ID+"/ballot?voter="+voter, ""
			if strings.Contains(all["/polls/"+poll.ID], `"options":[{`) {
				body = `{"choices":["b"]}`
			}
			all[path] = s.Backend("PUT "+path, body).Outcome()
		}
	}
	return all
}
