package template_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"headcount/infra/test/template"
	"headcount/infra/test/testbed"
)

type document struct {
	Statement []struct {
		Effect           string
		Action, Resource []string
		Condition        map[string]any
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
						short := strings.TrimPrefix(resource, "arn:aws:elasticache:us-east-1:123456789012:")
						grants = append(grants, action+" on "+short)
					}
				}
			}
		}
	}
	slices.Sort(grants)
	return grants
}

// ownKeys matches the only partition keys that these functions may use.
var ownKeys = map[string]string{notifier: "outbox#*", waker: "task#open"}

func TestEachFunctionIsGrantedJustTheDynamoDBActionsThatItCalls(t *testing.T) {
	hooked, _ := withWebhook(t)
	for option, s := range map[string]*testbed.Stack{"webhook": hooked, "polls only": testbed.NewPolls(t)} {
		d := template.Deploy(t, template.Options[option])
		tr := startTour(s, d)
		if s.Redis != nil {
			tr.oldCounters()
		}
		tr.oldPolls()
		if s.Redis != nil {
			tr.counters()
		}
		tr.polls()
		tr.drop()
		tr.sale()
		tr.keys()
		tr.wake()
		if s == hooked {
			tr.events()
			// Lambda itself makes these calls, in the function's name.
			for _, action := range []string{"DescribeStream", "GetRecords", "GetShardIterator"} {
				tr.called[notifier]["dynamodb:"+action+" on Table.StreamArn"] = true
			}
		}
		tr.givenUp()
		tr.send("GET /v1/status", "", "200")
		testbed.Equal(t, "routes that the tour must take in", tr.unvisited, map[string]bool{})
		for function, calls := range tr.called {
			testbed.Equal(t, option+": grants of "+function,
				granted(t, d, function, "dynamodb:"), slices.Sorted(maps.Keys(calls)))
		}
	}
}

func TestNotifyAndWakeMayUseOnlyTheirOwnKeysOfTheTable(t *testing.T) {
	for function, keys := range ownKeys {
		policies := template.Deploy(t, template.Options["webhook"]).Functions[function].Policies
		testbed.Equal(t, "policies of "+function, len(policies), 1)
		for _, statement := range properties[document](t, template.Resource{Properties: policies[0]}).Statement {
			if slices.Contains(statement.Resource, "Table.Arn") {
				testbed.Equal(t, "condition of "+function, fmt.Sprint(statement.Condition),
					"map[ForAllValues:StringLike:map[dynamodb:LeadingKeys:["+keys+"]]]")
			}
		}
	}
}

func TestBeyondTheTableFunctionsMayReachOnlyTheCacheThatTheyUseAndWakeOnlyVote(t *testing.T) {
	ownCache := []string{"elasticache:Connect on Cache.ARN", "elasticache:Connect on CacheUser.Arn"}
	for option, want := range map[string][]string{
		"default": ownCache, "existing VPC and table": ownCache, "polls only": nil, "cache by secret": nil,
		"cache by URL": {
			"elasticache:Connect on replicationgroup:shared", "elasticache:Connect on serverlesscache:shared",
			"elasticache:Connect on user:counter",
		},
		"webhook": ownCache,
		"cache by name": {
			"elasticache:DescribeReplicationGroups on replicationgroup:shared",
			"elasticache:DescribeServerlessCaches on serverlesscache:shared",
		},
	} {
		d := template.Deploy(t, template.Options[option])
		for function := range d.Functions {
			others := slices.DeleteFunc(granted(t, d, function, ""),
				func(grant string) bool { return strings.HasPrefix(grant, "dynamodb:") })
			needs, outsideVPC := map[string][]string{
				vote: nil, notifier: nil, waker: {"lambda:GetAccountSettings on *", "lambda:InvokeFunction on VoteFunction.Arn"},
			}[function]
			if !outsideVPC {
				needs = want
			}
			if !slices.Equal(others, needs) {
				t.Errorf("%s: %s is granted %q", option, function, others)
			}
		}
	}
}
