package template_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"headcount/infra/test/contention"
	"headcount/infra/test/template"
	"headcount/infra/test/testbed"
)

type document struct {
	Statement []struct {
		Effect           string
		Action, Resource []string
	}
}

// granted lists what a function's policies allow of one service, as "action on resource".
func granted(t *testing.T, d *template.Deployment, function, service string) []string {
	var grants []string
	for _, policy := range d.Functions[function].Policies {
		var rules document
		if managed, ok := d.Resources[policy.Value]; ok {
			rules = properties[struct{ PolicyDocument document }](t, managed).PolicyDocument
		} else {
			rules = properties[document](t, template.Resource{Properties: policy})
		}
		for _, statement := range rules.Statement {
			for _, action := range statement.Action {
				for _, resource := range statement.Resource {
					if statement.Effect == "Allow" && strings.HasPrefix(action, service) {
						grants = append(grants, action+" on "+strings.TrimPrefix(resource, "arn:aws:elasticache:us-east-1:123456789012:"))
					}
				}
			}
		}
	}
	slices.Sort(grants)
	return grants
}

// tour uses the whole service, one request at a time, and charges each call of
// DynamoDB to the function that the gateway would have run.
type tour struct {
	*testbed.Stack
	deployment *template.Deployment
	unvisited  map[string]bool
	patterns   *http.ServeMux

	mu       sync.Mutex
	function string
	called   map[string]map[string]bool
}

func startTour(s *testbed.Stack, d *template.Deployment) *tour {
	tr := &tour{Stack: s, deployment: d, unvisited: map[string]bool{}, patterns: http.NewServeMux(), called: map[string]map[string]bool{}}
	for _, pattern := range s.Apps[0].Server.Patterns() {
		tr.patterns.Handle(pattern, http.NotFoundHandler())
		if strings.Contains(pattern, " /v1/") {
			tr.unvisited[pattern] = true
		}
	}
	for function := range d.Functions {
		tr.called[function] = map[string]bool{}
	}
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
	return contention.Fault{}
}

func (tr *tour) enter(function string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.function = function
}

func (tr *tour) send(request, body, outcome string) {
	tr.T.Helper()
	method, target, _ := strings.Cut(request, " ")
	sent, err := http.NewRequest(method, target, nil)
	testbed.Must(tr.T, err)
	_, pattern := tr.patterns.Handler(sent)
	delete(tr.unvisited, pattern)
	tr.enter(tr.deployment.Route(request))
	tr.Backend(request, body).Want(outcome)
}

func (tr *tour) scheduled() {
	tr.enter(flush)
	_, err := tr.Apps[0].Upkeep.Pass(tr.T.Context())
	testbed.Must(tr.T, err)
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
	tr.send("GET "+group+"?key=b&key=c", "", "200")
	tr.send("GET "+group+"/history?key=a", "", "200")
	tr.send("PUT "+group+"/base?key=a", `{"pc":5}`, "200")
	tr.send("GET "+group+"/top", "", "200")
	tr.send("GET "+group+"/all", "", "200")
	tr.send("DELETE "+group+"?key=a", "", "204")
}

func (tr *tour) polls() {
	const poll, meeting = "/v1/polls/p", "/v1/polls/m"
	tr.send("PUT "+poll, `{"title":"t","capacity":2,"options":[{"id":"a","label":"A","capacity":2},{"id":"b","label":"B"}]}`, "201")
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

	// A delete that cannot remove the ballots leaves them to the schedule.
	tr.enter(admin)
	store := tr.Apps[0].Polls.Store
	doomed, err := store.Poll(tr.T.Context(), "m")
	testbed.Must(tr.T, err)
	testbed.Must(tr.T, store.Discard(tr.T.Context(), doomed, tr.Now()))
	tr.scheduled()
}

func TestEachFunctionIsGrantedJustTheDynamoDBActionsThatItCalls(t *testing.T) {
	for option, s := range map[string]*testbed.Stack{"default": testbed.New(t), "polls only": testbed.NewPolls(t)} {
		d := template.Deploy(t, template.Options[option])
		tr := startTour(s, d)
		if s.Redis != nil {
			tr.counters()
		}
		tr.polls()
		tr.send("GET /v1/status", "", "200")
		testbed.Equal(t, "routes that the tour must take in", tr.unvisited, map[string]bool{})
		for function, calls := range tr.called {
			testbed.Equal(t, option+": grants of "+function, granted(t, d, function, "dynamodb:"), slices.Sorted(maps.Keys(calls)))
		}
	}
}

func TestOnlyFunctionsThatUseTheCacheMayReachIt(t *testing.T) {
	ownCache := []string{"elasticache:Connect on Cache.ARN", "elasticache:Connect on CacheUser.Arn"}
	for option, want := range map[string][]string{
		"default": ownCache, "existing VPC and table": ownCache, "polls only": nil, "cache by secret": nil,
		"cache by URL": {"elasticache:Connect on replicationgroup:shared", "elasticache:Connect on serverlesscache:shared", "elasticache:Connect on user:counter"},
		"cache by name": {
			"elasticache:DescribeReplicationGroups on replicationgroup:shared", "elasticache:DescribeServerlessCaches on serverlesscache:shared",
		},
	} {
		d := template.Deploy(t, template.Options[option])
		for function := range d.Functions {
			others := slices.DeleteFunc(granted(t, d, function, ""), func(grant string) bool { return strings.HasPrefix(grant, "dynamodb:") })
			if function == vote && len(others) > 0 || function != vote && !slices.Equal(others, want) {
				t.Errorf("%s: %s is granted %q", option, function, others)
			}
		}
	}
}
