//go:build tools

package upgrade_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/redis/go-redis/v9"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

var sampleFile = flag.String("sample", "", "write what the last release stored to this file, as test data")

// sample is what the last release stored, and what it answered that must stay so.
type sample struct {
	Now      string
	Settings testbed.Settings
	// Bearers is a scoped key and the tokens that the release gave out.
	Bearers map[string]string
	Answers map[string]any
	Items   []json.RawMessage
	Redis   [][]any
}

const (
	twoOptions = `"options": [{"id": "a", "label": "가방", "capacity": 2}, {"id": "b"}]`
	schedule   = `"schedule": {"time_zone": "Europe/Berlin", "from": "2099-03-28", "to": "2099-03-29",
		"day_start": "01:00", "day_end": "04:00", "slot_minutes": 60}`
)

// samplePolls gives each poll its definition, and the requests that follow its creation. A request is a verb with its
// voter and choices, or a number.
var samplePolls = []struct{ id, definition, story string }{
	{"scheduled", `"capacity": 3, "opens_at": "2099-01-01T00:00:00Z", "codes": true`, "upload S1"},
	{"open", `"capacity": 70, "max_choices": 2, ` + twoOptions,
		"cast one a b, cast two a, cast three b, cast left b, withdraw left, cast erased b, erase erased, " +
			"cast barred b, revoke barred, revoke stranger"},
	{"resized", `"capacity": 2, "when_full": "stay_open"`, "cast one, cast two, cast late, resize 4, cast three"},
	{"full", `"capacity": 2, "when_full": "stay_open", "record_refusals": true`, "cast one, cast two, cast late"},
	{"ended", `"capacity": 3`, "cast one, cast two, cast three, cast late, revoke two"},
	{"closed", `"capacity": 3`, "cast one, close"},
	{"overdue", `"capacity": 3`, "cast one, expire"},
	{"drop", `"capacity": 3, "when_full": "stay_open", "waitlist": 4, "codes": true, "notify": true, ` + twoOptions,
		"upload D1 D2 D3 D4 D5, cast one a, cast two a, cast erased b, erase erased, cast first a, cast second b, " +
			"cast third a, cast third b"},
	{"thinned", `"capacity": 2, "waitlist": 2`, "cast one, cast two, revoke two"},
	{"stranded", `"capacity": 2, "waitlist": 2`, "cast one, cast two, revoke two, cast waits"},
	{"thinned-closed", `"capacity": 2, "waitlist": 2`, "cast one, cast two, revoke two, cast waits, close"},
	{"meet", `"capacity": 5, "show_names": true, ` + schedule,
		"cast one 2099-03-28T01:00:00+01:00 2099-03-29T03:00:00+02:00, cast two 2099-03-29T03:00:00+02:00"},
	{"settled", `"capacity": 5, ` + schedule, "cast one 2099-03-28T02:00:00+01:00, choose 2099-03-28T02:00:00+01:00"},
	{"guests", `"capacity": 5, "guests": true, "guests_per_address": 2`, ""},
	{"owes-a-seat", `"capacity": 1, "when_full": "stay_open", "waitlist": 2`,
		"cast one, cast waits, fail ballots#, resize 2"},
	{"owes-a-code", `"capacity": 2, "codes": true`, "cast one, fail ballots#, upload O1 O2"},
	{"half-closed", `"capacity": 3`, "cast one, fail block#, close"},
	{"half-deleted", `"capacity": 3`, "cast half-deleted-voter, fail block#, delete"},
	{"unswept", `"capacity": 3`, "cast unswept-voter, fail ballots#, delete"},
}

// unsettled is the polls whose answers an upgrade changes, or that a read by the last release would have changed.
var unsettled = strings.Fields("thinned stranded owes-a-seat owes-a-code half-closed half-deleted unswept")

func (d deployment) tell(path string, words []string) {
	list := func(name string, values []string) string {
		text, err := json.Marshal(map[string][]string{name: values})
		testbed.Must(d.t, err)
		return string(text)
	}
	switch verb, argument := words[0], append(words, "")[1]; verb {
	case "cast":
		d.Backend("PUT "+path+"/ballot?voter="+argument,
			`{"name": "Dr `+argument+`", `+list("choices", words[2:])[1:])
	case "withdraw":
		d.Backend("DELETE "+path+"/ballot?voter="+argument, "").Want("204")
	case "erase":
		d.Backend("POST "+path+"/erasures?voter="+argument, "").Want("204")
	case "revoke":
		d.Backend("POST "+path+"/revocations?voter="+argument, "").Want("204")
	case "upload":
		d.Backend("POST "+path+"/codes", list("codes", words[1:])).Want("204")
	case "resize":
		d.Backend("PATCH "+path, `{"capacity": `+argument+`}`).Want("200")
	case "expire":
		d.Backend("PATCH "+path, `{"closes_at": "2020-01-01T00:00:00Z"}`).Want("200")
	case "choose":
		d.Backend("PUT "+path+"/chosen", `{"start": "`+argument+`"}`).Want("200")
	case "close":
		d.Backend("POST "+path+"/close", "")
	case "delete":
		d.Backend("DELETE "+path, "")
	case "fail":
		d.Dynamo.Intercept(func(call contention.Call) contention.Fault {
			return contention.Fault{Fail: call.Writes() && call.Touches(argument)}
		})
	}
}

// populate has the last release store some of everything, and stops it.
func (d deployment) populate() sample {
	s := sample{Bearers: map[string]string{}, Answers: map[string]any{}}
	visit := func(query string) { d.Backend("POST /v1/counters/"+query, "").Want("200") }
	stop := func() {}
	for _, zone := range []string{earlyZone, lateZone} {
		stop()
		s.Settings = testbed.Settings{"HEADCOUNT_TIME_ZONE": zone}
		d.Settings["HEADCOUNT_TIME_ZONE"] = zone
		d.migrate(oldBinary(d.t))
		stop = d.serveOld()
		for _, query := range []string{"key=/글", "key=/글&device=mobile", "key=/gone", "key=/based"} {
			visit("blog/visits?" + query)
		}
		visit("docs/visits?key=/")
		d.Backend("POST /v1/flush", "").Want("200")
	}
	d.Backend("PUT /v1/counters/blog/base?key=/based", `{"pc": 50, "mobile": 30, "other": 20}`).Want("200")
	d.Backend("DELETE /v1/counters/blog?key=/gone", "").Want("204")
	d.Backend("POST /v1/flush", "").Want("200")
	visit("docs/visits?key=/")
	visit("docs/visits?key=/unflushed")

	for _, p := range samplePolls {
		path := "/v1/polls/" + p.id
		d.Backend("PUT "+path, `{"title": "T", `+p.definition+`}`).Want("201")
		for request := range strings.SplitSeq(p.story, ",") {
			if request != "" {
				d.tell(path, strings.Fields(request))
			}
		}
		d.Dynamo.Intercept(nil)
	}
	type credential struct{ Token, Key string }
	s.Bearers["guest"] = testbed.Decode[credential](d.Do("POST /v1/polls/guests/guests", "")).Token
	d.Do("PUT /v1/polls/guests/ballot", "", testbed.Bearer(s.Bearers["guest"])...).Want("201")
	s.Bearers["invited"] = testbed.Decode[struct{ Invitations []credential }](
		d.Backend("POST /v1/polls/open/invitations", `{"voters": ["invited"]}`)).Invitations[0].Token
	s.Bearers["shop"] = testbed.Decode[credential](
		d.Backend("POST /v1/keys", `{"name": "shop", "scopes": ["polls:vote"], "polls": ["drop"]}`)).Key

	for _, request := range d.lastingRequests() {
		s.Answers["GET /v1/"+request] = testbed.Decode[any](d.Backend("GET /v1/"+request, ""))
	}
	delete(s.Answers["GET /v1/counters/blog/totals"].(map[string]any), "as_of")
	// A poll with a list no longer ends by filling.
	delete(s.Answers["GET /v1/polls/thinned-closed"].(map[string]any), "closed_at")
	stop()
	s.Now = time.Now().UTC().Add(time.Second).Format(time.RFC3339)
	return s
}

func (d deployment) lastingRequests() []string {
	days := fmt.Sprintf("from=%s&to=%s", time.Now().AddDate(0, 0, -2).Format(time.DateOnly),
		time.Now().AddDate(0, 0, 2).Format(time.DateOnly))
	requests := []string{
		"keys", "counters", "counters/blog/all", "counters/blog/top", "counters/blog/totals",
		"counters/blog/history?key=/글&" + days, "counters/blog?key=/gone&key=/based", "counters/docs?key=/&key=/unflushed",
		"polls/drop/codes", "polls/drop/waitlist", "polls/drop/ballot?voter=third", "polls/scheduled/codes",
		"polls/meet/best-times", "polls/full/attempt?voter=late", "polls/open/attempt?voter=barred",
		"polls/open/attempt?voter=stranger", "polls/thinned-closed/waitlist",
	}
	for _, p := range samplePolls {
		if !slices.Contains(unsettled, p.id) {
			requests = append(requests, "polls/"+p.id, "polls/"+p.id+"/ballots")
		}
	}
	return requests
}

// save writes the sample with both stores, one item to a line.
func (d deployment) save(s sample, file string) {
	for _, item := range d.Items() {
		text, err := attributevalue.MarshalMapJSON(item)
		testbed.Must(d.t, err)
		s.Items = append(s.Items, text)
	}
	for _, key := range d.Redis.Keys("*:counter:*") {
		command := []any{"HSET", key}
		for field, value := range d.Redis.Fields(key) {
			command = append(command, field, value)
		}
		s.Redis = append(s.Redis, command)
	}
	options, err := redis.ParseURL(d.Redis.DirectURL)
	testbed.Must(d.t, err)
	client := redis.NewClient(options)
	defer client.Close()
	for _, key := range d.Redis.Keys("*:changed") {
		for _, entry := range client.ZRangeWithScores(d.t.Context(), key, 0, -1).Val() {
			s.Redis = append(s.Redis, []any{"ZADD", key, fmt.Sprintf("%.0f", entry.Score), entry.Member})
		}
	}
	text, err := json.Marshal(s)
	testbed.Must(d.t, err)
	lines := strings.NewReplacer(d.Table(), "TABLE", `"GET `, "\n\"GET ", `}},{"`, "}},\n{\"", `"],["`, "\"],\n[\"")
	testbed.Must(d.t, os.WriteFile(file, []byte(lines.Replace(string(text))+"\n"), 0o600))
}
