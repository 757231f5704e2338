package template_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"headcount/infra/test/template"
	"headcount/infra/test/testbed"
	visiting "headcount/shared/app/visit"
	"headcount/shared/platform/config"
	"headcount/shared/poll/outboxtable"
	"headcount/shared/web/gateway"
)

func TestEachFunctionInTheVPCRunsOnASchedule(t *testing.T) {
	s := testbed.New(t)
	visitServer, err := visiting.Open(t.Context(), s.Host())
	testbed.Must(t, err)
	servers := map[string]http.Handler{visit: visitServer, admin: s.Apps[0].Server}
	for id, function := range template.Deploy(t, nil).Functions {
		if len(function.VpcConfig.SubnetIDs) == 0 || function.Events["Schedule"].Type == "ScheduleV2" {
			continue
		}
		keepAlive := function.Events["KeepAlive"].Properties
		testbed.Equal(t, id+" is called", keepAlive.ScheduleExpression, "rate(1 day)")
		var event events.APIGatewayV2HTTPRequest
		testbed.Must(t, json.Unmarshal([]byte(keepAlive.Input), &event))
		reply, err := gateway.Adapt(servers[id])(t.Context(), event)
		testbed.Must(t, err)
		testbed.GatewayResponse(t, keepAlive.Input, reply).Want("200")
	}
	testbed.Equal(t, "table calls", len(s.Dynamo.TakeUsage().Calls), 0)
}

func TestThePeakParametersReachTheTableAndTheCache(t *testing.T) {
	type warm struct{ WarmThroughput map[string]int }
	type table struct {
		WarmThroughput         map[string]int
		GlobalSecondaryIndexes []warm
	}
	type limit struct{ Minimum, Maximum *int }
	type cache struct{ CacheUsageLimits map[string]limit }
	data := template.Deploy(t, template.Options["peak"]).Nested["Data"].Resources
	testbed.Equal(t, "table", properties[table](t, data["Table"]), table{
		WarmThroughput:         map[string]int{"ReadUnitsPerSecond": 40000, "WriteUnitsPerSecond": 20000},
		GlobalSecondaryIndexes: []warm{{map[string]int{"WriteUnitsPerSecond": 5000}}},
	})
	testbed.Equal(t, "cache", properties[cache](t, data["Cache"]).CacheUsageLimits,
		map[string]limit{"DataStorage": {Maximum: new(20)}, "ECPUPerSecond": {Minimum: new(60000)}})
	// A minimum that was set is removed only by a 0.
	byDefault := template.Deploy(t, nil).Nested["Data"].Resources["Cache"]
	testbed.Equal(t, "default cache", properties[cache](t, byDefault).CacheUsageLimits,
		map[string]limit{"DataStorage": {Maximum: new(5)}, "ECPUPerSecond": {Minimum: new(0)}})
}

func TestOnlyAWebhookBringsItsSecretAndOnlyTheStacksTableAStream(t *testing.T) {
	type table struct{ StreamSpecification map[string]string }
	for option, parameters := range template.Options {
		d := template.Deploy(t, parameters)
		_, hasSecret := d.Resources["WebhookSecret"]
		_, wakesUp := d.Resources["NotifyWakeUp"]
		view := ""
		if made, ok := d.Nested["Data"].Resources["Table"]; ok {
			view = properties[table](t, made).StreamSpecification["StreamViewType"]
		}
		testbed.Equal(t, option+": secret, wake-up and stream", []bool{hasSecret, wakesUp, view == "KEYS_ONLY"},
			[]bool{parameters["WebhookUrl"] != "", option == "webhook", option == "webhook"})
	}
}

func TestTheStreamWakesNotifyForNewEventsAlone(t *testing.T) {
	type mapping struct {
		FilterCriteria struct{ Filters []struct{ Pattern string } }
	}
	wakeUp := template.Deploy(t, template.Options["webhook"]).Resources["NotifyWakeUp"]
	testbed.Equal(t, "filters", properties[mapping](t, wakeUp).FilterCriteria.Filters, []struct{ Pattern string }{{
		`{"eventName": ["INSERT"], "dynamodb": {"Keys": {"pk": {"S": [{"prefix": "` + outboxtable.New.Prefix + `"}]}}}}`,
	}})
}

func TestBothWebhookSecretsSignDuringARotation(t *testing.T) {
	variables := template.Deploy(t, template.Options["webhook"]).Environment(notifier, template.OldVersion)
	hook, err := config.Env(testbed.Settings(variables).Get).Webhook()
	testbed.Must(t, err)
	if len(hook.Keys) != 2 || string(hook.Keys[0]) == string(hook.Keys[1]) {
		t.Errorf("got the keys %x", hook.Keys)
	}
}
