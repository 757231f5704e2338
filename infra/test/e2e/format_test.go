package e2e_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"headcount/infra/headcount/local"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
)

// formatOne is a table as format 1 stores it, with the answers that it must give
// in every later release. Never write it again: add a file for a new format.
const formatOne = "testdata/format-1.json"

type fixture struct {
	Now      string
	Settings testbed.Settings
	// Bearers is keys and tokens that the release gave out.
	Bearers map[string]string
	Items   []json.RawMessage
	// Redis is the commands that rebuild what it held.
	Redis   [][]any
	Answers map[string]json.RawMessage
}

// restore starts a stack on what an earlier release stored.
func restore(t *testing.T, file string, options ...testbed.Option) (*testbed.Stack, fixture) {
	var stored fixture
	text, err := os.ReadFile(file)
	testbed.Must(t, err)
	testbed.Must(t, json.Unmarshal(text, &stored))
	s := testbed.New(t, append(options, stored.Settings)...)
	testbed.Must(t, json.Unmarshal(bytes.ReplaceAll(text, []byte("TABLE"), []byte(s.Table())), &stored))
	s.SetTime(cmp.Or(stored.Now, "2027-03-02T12:00:00Z"))
	load(t, s, stored.Items)
	for _, command := range stored.Redis {
		s.Redis.Do(command...)
	}
	return s, stored
}

func (f fixture) checkAnswers(t *testing.T, s *testbed.Stack) {
	t.Helper()
	for request, answer := range f.Answers {
		var want any
		testbed.Must(t, json.Unmarshal(answer, &want))
		if got := s.Backend(request, ""); !testbed.Within(want, testbed.Decode[any](got)) {
			t.Errorf("%s: got %s, want %s", request, got.Body, answer)
		}
	}
}

func load(t *testing.T, s *testbed.Stack, items []json.RawMessage) {
	t.Helper()
	client := dynamodb.NewFromConfig(local.Cloud(s.Dynamo.URL))
	for _, text := range items {
		item, err := attributevalue.UnmarshalMapJSON(text)
		testbed.Must(t, err)
		_, err = client.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: new(s.Table()), Item: item})
		testbed.Must(t, err)
	}
}

func TestATableOfFormatOneOpensWhole(t *testing.T) {
	t.Parallel()
	s, stored := restore(t, formatOne)
	stored.checkAnswers(t, s)
	testbed.Contains(t, s.Backend("POST /v1/counters/blog/visits?key=/글", "").Body, `"total":104`)
	testbed.Equal(t, "repairs", s.Flush().Repaired, 0)
	s.Backend("PUT /v1/polls/vote/ballot?voter=late", `{"choices": ["a"]}`).Want("409 option_full")
	s.Backend("DELETE /v1/polls/vote/ballot?voter=one", "").Want("204")
	s.Backend("PUT /v1/polls/vote/ballot?voter=late", `{"choices": ["a"]}`).Want("201")
	s.Backend("PUT /v1/polls/meet/ballot?voter=late", `{"choices": ["2027-03-02T09:00:00+09:00"]}`).Want("409 poll_closed")
}

// The file is both stores in format 1, between two flushes.
func TestUnflushedVisitsOfFormatOneAreKeptAndNotCountedAgain(t *testing.T) {
	t.Parallel()
	s, stored := restore(t, "testdata/format-1-unflushed.json")
	stored.checkAnswers(t, s)
	testbed.Equal(t, "pending", s.Pending(), 3)
	const visit = "POST /v1/counters/blog/visits?key=/partly"
	s.Backend(visit+"&device=mobile", "", "Idempotency-Key", "order-1").Want("200")
	testbed.Contains(t, s.Backend(visit+"&visitor=ann&once_per=24h", "").Body, `"reason":"repeat"`)
	testbed.Equal(t, "repairs", s.Flush().Repaired, 0)
	s.Redis.Empty()
	stored.checkAnswers(t, s)
}

func TestAScopedKeyOfFormatOneWorks(t *testing.T) {
	t.Parallel()
	s, stored := restore(t, "testdata/keys-1.json")
	stored.checkAnswers(t, s)
	s.Do("POST /v1/counters/docs/visits?key=a", "", testbed.Bearer("hck_sample")...).Want("200")
	s.Backend("POST /v1/keys", counting("docs")).Want("409 key_exists")
	s.Backend("POST /v1/keys", counting("next")).Want("201")
}

func TestAnItemOfALaterFormatIsRefusedAndNotMisread(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	s.Backend("PUT /v1/polls/p", `{"title": "T", "capacity": 1}`).Want("201")
	for _, item := range s.Items() {
		item["v"] = dynamo.N(99)
		text, err := attributevalue.MarshalMapJSON(map[string]types.AttributeValue(item))
		testbed.Must(t, err)
		load(t, s, []json.RawMessage{text})
	}
	s.Advance(time.Minute) // An instance keeps a poll for a moment.
	s.Backend("PUT /v1/polls/p/ballot?voter=v", "").Want("500 internal_error")
}

// Unflushed visits live through an upgrade only if these stay as they are.
func TestRedisKeysAndFieldsAreThoseOfFormatOne(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	s.SetTime("2027-03-02T12:00:00Z")
	s.Backend("POST /v1/counters/blog/visits?key=/a&visitor=v&once_per=1h", "", "Idempotency-Key", "k").Want("200")
	keys := s.Redis.Keys("*")
	slices.Sort(keys)
	testbed.Equal(t, "keys", strings.Fields(strings.ReplaceAll(strings.Join(keys, " "), s.Table(), "TABLE")), []string{
		"headcount:{16}:TABLE:changed",
		"headcount:{16}:TABLE:counter:blog:/a",
		"headcount:{16}:TABLE:request:sz7208-mwfKu3WVb7SLy",
		"headcount:{16}:TABLE:visitor:-cZRVS1gPX3LW-qg0bqT",
	})
	testbed.Equal(t, "fields", s.Redis.Fields(s.Redis.Keys("*:counter:*")[0]), map[string]string{
		"v": "1", "epoch": "0", "pc": "1", "mobile": "0", "base_version": "0", "base_pc": "0", "base_mobile": "0",
		"base_other": "0",
		"checked":    "1803988800", "day": "2027-03-02", "pc:2027-03-02": "1", "mobile:2027-03-02": "0",
	})
	s.Do("POST /v1/counters/blog/visits?key=/b", "").Want("200")
	testbed.Equal(t, "new keys", s.Redis.Keys("*:new:*"), []string{"headcount:{03}:" + s.Table() + ":new:blog:2027-03-02"})
}
