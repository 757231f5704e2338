package template_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"headcount/infra/test/contention"
	"headcount/infra/test/template"
	"headcount/infra/test/testbed"
	"headcount/shared/app/notify"
	"headcount/shared/app/upkeep"
	"headcount/shared/app/wake"
	"headcount/shared/platform/dynamo"
	"headcount/shared/poll/webhook"
	"headcount/shared/task"
)

// tour uses the whole service, one request at a time, and charges each call of
// DynamoDB to the function that the gateway would have run.
type tour struct {
	*testbed.Stack
	deployment *template.Deployment
	unvisited  map[string]bool
	patterns   *http.ServeMux
	// flush has a memory of its own, as the function does.
	flush *upkeep.Job

	mu       sync.Mutex
	function string
	// failing, if set, is the prefix of the partition keys to which every write fails.
	failing string
	called  map[string]map[string]bool
}

func startTour(s *testbed.Stack, d *template.Deployment) *tour {
	tr := &tour{
		Stack: s, deployment: d, unvisited: map[string]bool{}, patterns: http.NewServeMux(),
		called: map[string]map[string]bool{},
	}
	for _, pattern := range s.Apps[0].Server.Patterns() {
		tr.patterns.Handle(pattern, http.NotFoundHandler())
		if strings.Contains(pattern, " /v1/") {
			tr.unvisited[pattern] = true
		}
	}
	for function := range d.Functions {
		tr.called[function] = map[string]bool{}
	}
	var err error
	tr.flush, err = upkeep.Open(s.T.Context(), s.Host())
	testbed.Must(s.T, err)
	s.Dynamo.Intercept(tr.charge)
	return tr
}

func (tr *tour) charge(call contention.Call) contention.Fault {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	resource := "Table.Arn"
	if call.Index != "" {
		resource += "/index/" + call.Index
	}
	for _, action := range call.Actions {
		tr.called[tr.function]["dynamodb:"+action+" on "+resource] = true
	}
	for _, key := range call.Partitions() {
		if allowed, _ := path.Match(cmp.Or(ownKeys[tr.function], "*"), strings.ReplaceAll(key, "/", "")); !allowed {
			tr.T.Errorf("%s uses %s, which its policy keeps from it", tr.function, key)
		}
	}
	return contention.Fault{Fail: tr.failing != "" && call.Writes() && call.Touches(tr.failing)}
}

// sendFailing is send while some writes fail, which leaves work to the schedule.
func (tr *tour) sendFailing(prefix, request, body, outcome string) {
	tr.T.Helper()
	fail := func(prefix string) {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		tr.failing = prefix
	}
	fail(prefix)
	defer fail("")
	tr.send(request, body, outcome)
}

func (tr *tour) enter(function string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.function = function
}

func (tr *tour) send(request, body, outcome string) testbed.Response {
	tr.T.Helper()
	method, target, _ := strings.Cut(request, " ")
	sent, err := http.NewRequest(method, target, nil)
	testbed.Must(tr.T, err)
	_, pattern := tr.patterns.Handler(sent)
	delete(tr.unvisited, pattern)
	tr.enter(tr.deployment.Route(request))
	return tr.Backend(request, body).Want(outcome)
}

func (tr *tour) scheduled() {
	tr.enter(flush)
	// Too short for a second pass.
	ctx, cancel := context.WithTimeout(tr.T.Context(), 30*time.Second)
	defer cancel()
	testbed.Must(tr.T, tr.flush.Scheduled(ctx))
}

func (tr *tour) counters() {
	const group = "/v1/counters/blog"
	tr.SetTime("2027-03-01T12:00:00Z")
	tr.send("POST "+group+"/visits?key=a", "", "200")
	tr.scheduled()
	// A finished day, and then a repair, in each function that can flush.
	for _, flush := range []func(){tr.scheduled, func() { tr.send("POST /v1/flush", "", "200") }} {
		rewind := tr.Redis.Snapshot()
		tr.SetTime(tr.Now().AddDate(0, 0, 1).Format("2006-01-02T15:04:05Z"))
		tr.send("POST "+group+"/visits?key=a", "", "200")
		tr.send("GET "+group+"/badge.svg?key=a&count=true", "", "200")
		flush()
		rewind()
		tr.send("POST "+group+"/visits?key=a", "", "200")
		flush()
	}
	tr.send("POST "+group+"/batches", `{"visits":[{"key":"a","by":2},{"key":"d"}]}`, "200")
	tr.send("GET "+group+"?key=b&key=c", "", "200")
	tr.send("GET "+group+"/history?key=a", "", "200")
	tr.send("PUT "+group+"/base?key=a", `{"pc":5}`, "200")
	tr.send("GET "+group+"/top", "", "200")
	tr.send("GET "+group+"/top?from=2027-03-01&to=2027-03-03", "", "200")
	tr.send("GET "+group+"/changes", "", "200")
	tr.send("GET "+group+"/totals", "", "200")
	tr.send("GET "+group+"/totals/history", "", "200")
	tr.enter(visit)
	tr.Do("GET "+group+"/totals", "").Want("200")
	tr.send("GET "+group+"/all", "", "200")
	tr.send("DELETE "+group+"?key=a", "", "204")
}

func (tr *tour) polls() {
	const poll, meeting = "/v1/polls/p", "/v1/polls/m"
	tr.send("PUT "+poll, `{"title":"t","capacity":2,
		"options":[{"id":"a","label":"A","capacity":2},{"id":"b","label":"B"}]}`, "201")
	tr.send("PUT "+poll+"/ballot?voter=1", `{"choices":["a"]}`, "201")
	tr.send("PUT "+poll+"/ballot?voter=1", `{"choices":["b"]}`, "200")
	tr.send("GET "+poll+"/ballot?voter=1", "", "200")
	tr.send("DELETE "+poll+"/ballot?voter=1", "", "204")
	tr.send("PATCH "+poll, `{"title":"u"}`, "200")
	tr.send("PATCH "+poll, `{"capacity":3}`, "200")
	for voter, outcome := range []string{"201", "201", "201", "409 poll_full"} {
		tr.send(fmt.Sprint("PUT ", poll, "/ballot?voter=", voter), `{"choices":["b"]}`, outcome)
	}
	tr.send("GET "+poll, "", "200")
	tr.send("POST "+poll+"/erasures?voter=1", "", "204")
	tr.send("POST "+poll+"/invitations", `{"voters":["1"]}`, "200")
	tr.send("GET "+poll+"/ballots", "", "200")
	tr.send("GET "+poll+"/ballots.csv", "", "200")
	tr.send("GET /v1/polls", "", "200")
	tr.send("DELETE "+poll, "", "204")

	tr.send("PUT "+meeting, `{"title":"t","capacity":2,"schedule":{"time_zone":"UTC","from":"2027-04-01","to":"2027-04-01",
		"day_start":"09:00","day_end":"12:00","slot_minutes":60,"duration_minutes":60}}`, "201")
	tr.send("PUT "+meeting+"/ballot?voter=1", `{"choices":["2027-04-01T09:00:00Z"]}`, "201")
	tr.send("PUT "+meeting+"/ballot?voter=1", `{"choices":["2027-04-01T10:00:00Z"]}`, "200")
	tr.send("GET "+meeting+"/best-times", "", "200")
	tr.send("POST "+meeting+"/close", "", "200")
	tr.send("PUT "+meeting+"/chosen", `{"start":"2027-04-01T10:00:00Z"}`, "200")
	tr.send("GET "+meeting+"/chosen.ics", "", "200")

	// A delete that cannot remove the ballots leaves them to the schedule.
	tr.sendFailing("ballots#", "DELETE "+meeting, "", "204")
	tr.Advance(time.Hour)
	tr.scheduled()
}

// oldCounters has a group route migrate the table. Without the record of that, the schedule does so again.
func (tr *tour) oldCounters() {
	tr.send("GET /v1/counters", "", "200")
	for _, record := range []string{"migration", "counter-migration"} {
		testbed.Must(tr.T, tr.Apps[0].Table.Purge(tr.T.Context(), record, ""))
	}
}

// oldPolls has vote migrate one stored poll as it touches it, and the schedule all the rest.
func (tr *tour) oldPolls() {
	text, err := os.ReadFile(filepath.Join(testbed.Root(), "infra", "test", "e2e", "testdata", "format-2.json"))
	testbed.Must(tr.T, err)
	var sample struct{ Items []json.RawMessage }
	testbed.Must(tr.T, json.Unmarshal(text, &sample))
	tr.enter(admin)
	for _, text := range sample.Items {
		item, err := attributevalue.UnmarshalMapJSON(text)
		testbed.Must(tr.T, err)
		if key := dynamo.Item(item).Key(); !strings.HasPrefix(key.PK, "outbox#") && key.PK != "counter-migration" {
			testbed.Must(tr.T, tr.Apps[0].Table.Put(tr.T.Context(), dynamo.Write{Key: key, Put: item}))
		}
	}
	tr.SetTime("2027-03-01T12:00:00Z")
	tr.send("GET /v1/polls/drop", "", "200")
	tr.scheduled()
}

// sale has one hold confirmed, one released, and one expire in favour of a voter who waits.
func (tr *tour) sale() {
	const poll = "/v1/polls/s"
	tr.send("PUT "+poll, `{"title":"t","capacity":4,"max_seats":2,"hold_seconds":600,"waitlist":2,"codes":true}`, "201")
	tr.send("POST "+poll+"/codes", `{"codes":["one","two"]}`, "204")
	tr.send("DELETE "+poll+"/codes?code=two", "", "204")
	hold := func(voter string) string {
		ballot := testbed.Decode[struct{ ID string }](tr.send("PUT "+poll+"/ballot?voter="+voter, "{}", "201"))
		return "?voter=" + voter + "&receipt=" + ballot.ID
	}
	tr.send("POST "+poll+"/confirmations"+hold("pays"), "", "200")
	tr.send("POST "+poll+"/releases"+hold("cancels"), "", "204")
	tr.send("PUT "+poll+"/ballot?voter=forgets", `{"seats":2}`, "201")
	tr.send("PUT "+poll+"/ballot?voter=waits", `{"seats":2}`, "202")
	tr.Advance(601 * time.Second)
	tr.scheduled()
	testbed.Contains(tr.T, tr.send("GET "+poll+"/ballots?state=held", "", "200").Body, `"waits"`)
	tr.send("POST "+poll+"/close", "", "200")
	tr.send("POST "+poll+"/reopen", "", "200")
	tr.send("DELETE "+poll, "", "204")

	// A first list needs new items. The request cannot make them, so the schedule does.
	tr.send("PUT "+poll, `{"title":"t","capacity":4}`, "201")
	tr.sendFailing("tickets#", "PATCH "+poll, `{"waitlist":2}`, "503 unavailable")
	tr.Advance(time.Hour)
	tr.scheduled()
}

// drop uses all that a poll can ask for, and leaves a promotion and a code to the schedule.
func (tr *tour) drop() {
	const poll = "/v1/polls/d"
	tr.send("PUT "+poll, `{"title":"t","capacity":1,"waitlist":3,"when_full":"stay_open","codes":true,"guests":true,
		"record_refusals":true,"options":[{"id":"a","label":"A","capacity":9}]}`, "201")
	tr.send("POST "+poll+"/guests", "", "201")
	for voter, outcome := range []string{"201", "202", "202", "202", "409 poll_full"} {
		tr.send(fmt.Sprint("PUT ", poll, "/ballot?voter=", voter), `{"choices":["a"]}`, outcome)
	}
	tr.send("GET "+poll+"/waitlist", "", "200")
	tr.send("GET "+poll+"/attempt?voter=4", "", "200")
	tr.send("DELETE "+poll+"/ballot?voter=3", "", "204")
	tr.send("POST "+poll+"/revocations?voter=0", "", "204")
	tr.send("DELETE "+poll+"/revocations?voter=0", "", "204")
	tr.enter(vote)
	tr.Do("GET "+poll, "").Want("200")
	tr.Do("GET /p/d", "").Want("200")

	tr.sendFailing("ballots#", "POST "+poll+"/codes", `{"codes":["one","two"]}`, "204")
	tr.sendFailing("ballots#", "PATCH "+poll, `{"capacity":2}`, "200")
	testbed.Lacks(tr.T, tr.send("GET "+poll+"/ballots", "", "200").Body, `"one"`, `"two"`)
	tr.Advance(time.Minute)
	tr.scheduled()
	testbed.Lacks(tr.T, tr.send("GET "+poll+"/codes", "", "200").Body, "null")
	tr.send("POST /v1/erasures?voter=1", "", "200")
}

// keys has each function that takes requests look up a scoped key.
func (tr *tour) keys() {
	made := testbed.Decode[struct{ ID, Key string }](
		tr.send("POST /v1/keys", `{"name":"reader","scopes":["counters:read","polls:read"]}`, "201"))
	for _, request := range []string{"GET /v1/counters/blog?key=a", "GET /v1/polls/d"} {
		tr.Advance(2 * time.Minute)
		tr.enter(tr.deployment.Route(request))
		tr.Do(request, "", testbed.Bearer(made.Key)...)
	}
	tr.send("GET /v1/keys", "", "200")
	tr.send("DELETE /v1/keys/"+made.ID, "", "204")
}

// events has the stream and the schedule wake notify, until one event is delivered and another is given up.
func (tr *tour) events() {
	const poll = "/v1/polls/n"
	tr.send("PUT "+poll, `{"title":"t","capacity":2,"notify":true,"options":[{"id":"a","label":"A"}]}`, "201")
	tr.send("PUT "+poll+"/ballot?voter=lucky", `{"choices":["a"]}`, "201")
	tr.send("PUT "+poll+"/ballot?voter=unlucky", `{"choices":["a"]}`, "201")
	job, err := notify.Open(tr.Host())
	testbed.Must(tr.T, err)
	tr.enter(notifier)
	testbed.Must(tr.T, job.Handle(tr.T.Context(), streamOf(tr.Stack)))
	tr.Advance(webhook.MaxAge)
	testbed.Must(tr.T, job.Handle(tr.T.Context(), nil))
}

func (tr *tour) givenUp() {
	tr.send("GET /v1/given-up-events", "", "200")
	tr.send("POST /v1/given-up-events/resend", "", "200")
	tr.send("POST /v1/erasures?voter=unlucky", "", "200")
	tr.send("DELETE /v1/given-up-events", "", "204")
}

// wake finds no opening, and so has no use for Lambda.
func (tr *tour) wake() {
	tr.enter(waker)
	testbed.Must(tr.T, wake.Job{Queue: task.Queue{DB: tr.Apps[0].Table}, Now: tr.Now}.Run(tr.T.Context()))
}
