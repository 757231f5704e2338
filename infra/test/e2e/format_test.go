package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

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
	Items   []json.RawMessage
	Answers map[string]json.RawMessage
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

// within is true if got has all of want. Later releases may add fields.
func within(want, got any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			if !within(value, fields[name]) {
				return false
			}
		}
		return true
	case []any:
		list, _ := got.([]any)
		return slices.EqualFunc(want, list, within)
	}
	return want == got
}

func TestATableOfFormatOneOpensWhole(t *testing.T) {
	var stored fixture
	text, err := os.ReadFile(formatOne)
	testbed.Must(t, err)
	testbed.Must(t, json.Unmarshal(text, &stored))
	s := testbed.New(t)
	s.SetTime("2027-03-02T12:00:00Z")
	load(t, s, stored.Items)
	for request, answer := range stored.Answers {
		var want any
		testbed.Must(t, json.Unmarshal(answer, &want))
		if got := s.Backend(request, ""); !within(want, testbed.Decode[any](got)) {
			t.Errorf("%s: got %s, want %s", request, got.Body, answer)
		}
	}
	testbed.Contains(t, s.Backend("POST /v1/counters/blog/visits?key=/글", "").Body, `"total":104`)
	testbed.Equal(t, "repairs", s.Flush().Repaired, 0)
	s.Backend("PUT /v1/polls/vote/ballot?voter=late", `{"choices": ["a"]}`).Want("409 option_full")
	s.Backend("DELETE /v1/polls/vote/ballot?voter=one", "").Want("204")
	s.Backend("PUT /v1/polls/vote/ballot?voter=late", `{"choices": ["a"]}`).Want("201")
	s.Backend("PUT /v1/polls/meet/ballot?voter=late", `{"choices": ["2027-03-02T09:00:00+09:00"]}`).Want("409 poll_closed")
	for _, item := range s.Items() {
		testbed.Equal(t, fmt.Sprint("the format of ", item.Key()), item.Int("v"), dynamo.Format)
	}
}

func TestAnItemOfALaterFormatIsRefusedAndNotMisread(t *testing.T) {
	s := testbed.NewPolls(t)
	s.Backend("PUT /v1/polls/p", `{"title": "T", "capacity": 1}`).Want("201")
	for _, item := range s.Items() {
		item["v"] = dynamo.N(dynamo.Format + 1)
		text, err := attributevalue.MarshalMapJSON(map[string]types.AttributeValue(item))
		testbed.Must(t, err)
		load(t, s, []json.RawMessage{text})
	}
	s.Backend("PUT /v1/polls/p/ballot?voter=v", "").Want("500 internal_error")
}

// Unflushed visits live through an upgrade only if these stay as they are.
func TestRedisKeysAndFieldsAreThoseOfFormatOne(t *testing.T) {
	s := testbed.New(t)
	s.SetTime("2027-03-02T12:00:00Z")
	s.Do("POST /v1/counters/blog/visits?key=/a&visitor=v&once_per=1h", "", "Idempotency-Key", "k").Want("200")
	keys := s.Redis.Keys("*")
	slices.Sort(keys)
	testbed.Equal(t, "keys", strings.Fields(strings.ReplaceAll(strings.Join(keys, " "), s.Table(), "TABLE")), []string{
		"headcount:{03}:TABLE:new:blog:2027-03-02",
		"headcount:{16}:TABLE:changed",
		"headcount:{16}:TABLE:counter:blog:/a",
		"headcount:{16}:TABLE:request:sz7208-mwfKu3WVb7SLy",
		"headcount:{16}:TABLE:visitor:-cZRVS1gPX3LW-qg0bqT",
	})
	testbed.Equal(t, "fields", s.Redis.Admin.HGetAll(t.Context(), s.Redis.Keys("*:counter:*")[0]).Val(), map[string]string{
		"v": "1", "epoch": "0", "pc": "1", "mobile": "0", "base_version": "0", "base_pc": "0", "base_mobile": "0", "base_other": "0",
		"day": "2027-03-02", "pc:2027-03-02": "1", "mobile:2027-03-02": "0",
	})
}
