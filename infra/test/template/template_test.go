package template_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"headcount/infra/test/template"
	"headcount/infra/test/testbed"
	"headcount/shared/app"
	"headcount/shared/app/host"
	"headcount/shared/app/notify"
	"headcount/shared/app/upkeep"
	"headcount/shared/app/wake"
	"headcount/shared/platform/config"
	"headcount/shared/platform/dynamo"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

const (
	visit, flush, vote = "VisitFunction", "FlushFunction", "VoteFunction"
	admin, notifier    = "AdminFunction", "NotifyFunction"
	waker              = "WakeFunction"
)

// properties reads a resource into a type whose fields have CloudFormation's names.
func properties[T any](t *testing.T, resource template.Resource) (value T) {
	t.Helper()
	var tree any
	testbed.Must(t, resource.Properties.Decode(&tree))
	text, err := json.Marshal(tree)
	testbed.Must(t, err)
	testbed.Must(t, json.Unmarshal(text, &value))
	return value
}

// kinds counts the resources of a template and of those nested in it, by type.
func kinds(template *template.Template) map[string]int {
	counts := map[string]int{}
	for _, resource := range template.Resources {
		counts[resource.Type]++
	}
	for _, nested := range template.Nested {
		for kind, n := range kinds(nested) {
			counts[kind] += n
		}
	}
	return counts
}

// The visit and vote functions have the same test beside their wiring.
func TestTheTemplateGivesTheOtherFunctionsJustTheVariablesThatTheyRead(t *testing.T) {
	template.CheckSettings(t, admin, func(env config.Env) error {
		_, err := app.Open(t.Context(), host.New(env, aws.Config{}))
		return err
	})
	template.CheckSettings(t, flush, func(env config.Env) error {
		_, err := upkeep.Open(t.Context(), host.New(env, aws.Config{}))
		return err
	})
	template.CheckSettings(t, notifier, func(env config.Env) error {
		_, err := notify.Open(host.New(env, aws.Config{}))
		return err
	})
	template.CheckSettings(t, waker, func(env config.Env) error {
		_, err := wake.Open(host.New(env, aws.Config{}), func(string) wake.Lambda { return nil })
		return err
	})
}

func TestFunctionsThatShareAVariableAgreeOnItsValue(t *testing.T) {
	for option, parameters := range template.Options {
		d := template.Deploy(t, parameters)
		agreed := map[string]string{}
		for id, function := range d.Functions {
			for variable, value := range function.Environment.Variables {
				if other, shared := agreed[variable]; shared {
					testbed.Equal(t, option+": "+id+" "+variable, value, other)
				}
				agreed[variable] = value
			}
		}
	}
}

func TestTheTableIsTheOneThatTheCodeNeedsAndOutlivesTheStack(t *testing.T) {
	table := template.Deploy(t, nil).Nested["Data"].Resources["Table"]
	got, want := properties[dynamodb.CreateTableInput](t, table), dynamo.Schema("")
	want.TableName, want.DeletionProtectionEnabled = nil, new(true)
	testbed.Equal(t, "table", got, *want)
	testbed.Equal(t, "deletion policy", table.DeletionPolicy, "Retain")
	type recovery struct{ PointInTimeRecoverySpecification map[string]bool }
	testbed.Equal(t, "recovery",
		properties[recovery](t, table).PointInTimeRecoverySpecification["PointInTimeRecoveryEnabled"], true)
}

func TestEachOptionMakesOnlyWhatItLacks(t *testing.T) {
	// Tables, caches, VPCs, gateway endpoints, functions and domains.
	want := map[string][]int{
		"default": {1, 1, 1, 1, 5, 0}, "rotation": {1, 1, 1, 1, 5, 0}, "custom domain": {1, 1, 1, 1, 5, 1},
		"polls only": {1, 0, 0, 0, 4, 0}, "existing VPC and table": {0, 1, 0, 0, 5, 0},
		"cache by URL": {1, 0, 0, 0, 5, 0}, "cache by secret": {1, 0, 0, 0, 5, 0}, "cache by name": {1, 0, 0, 0, 5, 0},
		"webhook": {1, 1, 1, 1, 6, 0}, "webhook, polls only, existing table": {0, 0, 0, 0, 5, 0},
		"peak": {1, 1, 1, 1, 5, 0}, "no waking": {1, 1, 1, 1, 4, 0},
	}
	for option, parameters := range template.Options {
		d := template.Deploy(t, parameters)
		n := kinds(d.Template)
		testbed.Equal(t, option, []int{
			n["AWS::DynamoDB::Table"], n["AWS::ElastiCache::ServerlessCache"], n["AWS::EC2::VPC"],
			n["AWS::EC2::VPCEndpoint"], n["AWS::Serverless::Function"], n["AWS::ApiGatewayV2::DomainName"],
		}, want[option])
		testbed.Equal(t, option+": ways to the internet", n["AWS::EC2::NatGateway"]+n["AWS::EC2::InternetGateway"], 0)
		for id, function := range d.Functions {
			testbed.Equal(t, option+": "+id+" is in the VPC", len(function.VpcConfig.SubnetIDs) > 0,
				id != vote && id != notifier && id != waker && parameters["PollsOnly"] == "")
		}
	}
}

func TestParametersThatCannotWorkAreRefusedBeforeAnythingIsMade(t *testing.T) {
	inVPC := func(more map[string]string) map[string]string {
		more["VpcId"], more["SubnetIds"] = "vpc-1", "subnet-1,subnet-2"
		return more
	}
	for cause, parameters := range map[string]map[string]string{
		"needs CertificateArn":     {"DomainName": "counts.example.com"},
		"both VpcId and SubnetIds": {"VpcId": "vpc-1"},
		"needs the VpcId":          {"CacheUrl": "rediss://shared.example:6379"},
		"needs CacheName": inVPC(map[string]string{"CacheUrl": "rediss://shared.example:6379",
			"CacheUser": "counter"}),
		"not both": inVPC(map[string]string{"CacheUrl": "rediss://shared.example:6379",
			"CacheUrlSecret": "url"}),
		"CacheUrl may not be":     inVPC(map[string]string{"CacheUrl": "rediss://:password@shared.example:6379"}),
		"SubnetIds may not be":    {"VpcId": "vpc-1", "SubnetIds": "subnet-1"},
		"PublicGroups may not be": {"PublicGroups": "blog;docs"},
		"AllowedOrigins may not":  {"AllowedOrigins": "example.com"},
		"TimeZone may not be":     {"TimeZone": "KST"},
		"TrustedProxies may not":  {"TrustedProxies": "cloudfront"},
		"WebhookUrl may not be":   {"WebhookUrl": "https://shop:password@shop.example/hook"},
		"TableWarmReads may not":  {"TableWarmReads": "11999"},
		"TableWarmWrites may not": {"TableWarmWrites": "3999"},
		"CacheMinEcpu may not be": {"CacheMinEcpu": "999"},
		"cannot warm the table":   {"TableName": "restored", "TableWarmWrites": "8000"},
	} {
		_, err := template.Resolve(template.RootTemplate(), parameters)
		testbed.Contains(t, fmt.Sprint(err), cause)
	}
}

// The cfn-lint of the SAM CLI reads conditions and not rules, and fails a domain whose certificate can be empty.
func TestTheConditionAloneKeepsADomainFromAnEmptyCertificate(t *testing.T) {
	refused, _ := template.Resolve(template.RootTemplate(), map[string]string{"DomainName": "counts.example.com"})
	testbed.Equal(t, "domains and APIs",
		[]int{kinds(refused)["AWS::ApiGatewayV2::DomainName"], kinds(refused)["AWS::Serverless::HttpApi"]}, []int{0, 1})
}

func TestTheAdminFunctionAnswersEveryOtherPath(t *testing.T) {
	whole, pollsOnly := template.Deploy(t, nil), template.Deploy(t, template.Options["polls only"])
	for _, request := range []string{"GET /", "GET /nowhere", "OPTIONS /v1/polls", "DELETE /v1/counters/blog",
		"PUT /v1/polls/p"} {
		testbed.Equal(t, request, whole.Route(request), admin)
	}
	testbed.Equal(t, "a visit without counters", pollsOnly.Route("POST /v1/counters/blog/visits"), admin)
	_, hasCORS := properties[map[string]any](t, whole.Resources["Api"])["CorsConfiguration"]
	testbed.Equal(t, "the gateway's CORS is on", hasCORS, false)
}

func TestCastsHaveARouteOfTheirOwnAndPagesAreThrottledFirst(t *testing.T) {
	for option, parameters := range template.Options {
		d := template.Deploy(t, parameters)
		cast := d.RouteOf("PUT /v1/polls/p/ballot")
		testbed.Equal(t, option+": the casts' route", cast.Key, "PUT /v1/polls/{id}/ballot")
		var keys []string
		for _, request := range []string{"GET /v1/polls/p", "GET /v1/polls/p/ballot", "GET /v1/polls/p/best-times"} {
			read := d.RouteOf(request)
			if keys = append(keys, read.Key); read.Throttle.Rate >= cast.Throttle.Rate ||
				read.Throttle.Burst >= cast.Throttle.Burst {
				t.Errorf("%s: %+v is not throttled before %+v", option, read, cast)
			}
		}
		// The gateway refuses settings for a route that it does not have.
		testbed.Equal(t, option+": routes with settings", slices.Sorted(maps.Keys(d.API.RouteSettings)), keys)
	}
}

func TestTimeoutsLeaveTheCodeTimeToAnswer(t *testing.T) {
	for id, function := range template.Deploy(t, template.Options["webhook"]).Functions {
		timeout, least, most := time.Duration(function.Timeout)*time.Second, web.RequestTimeout, 30*time.Second
		if id == flush || id == notifier || id == waker {
			// Most of a minute, and no overlap with the next run.
			least, most = 45*time.Second, time.Minute
			testbed.Equal(t, "schedule", function.Events["Schedule"].Properties.ScheduleExpression, "rate(1 minute)")
		}
		if timeout <= least || timeout >= most {
			t.Errorf("%s has %s, and must have between %s and %s", id, timeout, least, most)
		}
		testbed.Equal(t, id+" platform", append(function.Architectures, function.Runtime),
			[]string{"arm64", "provided.al2023"})
		testbed.Equal(t, id+" logging", function.LoggingConfig,
			map[string]string{"LogGroup": "Logs", "LogFormat": "JSON", "ApplicationLogLevel": "INFO",
				"SystemLogLevel": "WARN"})
	}
}

// The steps are those of docs/reference/operations.md. While a deployment is under way,
// some functions are at its step and some at the one before.
func TestNoCallerIsRefusedDuringARotation(t *testing.T) {
	const old, fresh = template.OldVersion, template.NewVersion
	steps := []struct{ version, previous, current, callersHave string }{
		{"", "", old, old},
		{old, fresh, old, old},
		{fresh, old, old, fresh},
		{"", "", fresh, fresh},
	}
	keys := make([][]*auth.Keys, len(steps))
	for i, step := range steps {
		d := template.Deploy(t, map[string]string{
			"ApiKeyVersion": step.version, "ApiKeyPreviousVersion": step.previous, "VoterSecretVersion": step.version,
			"VoterSecretPreviousVersion": step.previous,
		})
		for _, function := range []string{visit, vote, admin} {
			access, err := config.Env(testbed.Settings(d.Environment(function, step.current)).Get).Access()
			testbed.Must(t, err)
			keys[i] = append(keys[i], auth.NewKeys(access, time.Now))
		}
	}
	accepts := func(checker *auth.Keys, credential string) bool {
		_, err := checker.Identify("Bearer " + credential)
		return err == nil
	}
	token := func(signer *auth.Keys) string {
		token, err := signer.Sign(auth.Claims{Voter: "voter", Poll: "poll", Expires: time.Now().Add(time.Hour)})
		testbed.Must(t, err)
		return token
	}
	for i := 1; i < len(steps); i++ {
		running := slices.Concat(keys[i-1], keys[i])
		for _, checker := range running {
			testbed.Equal(t, fmt.Sprint("step ", i, ": API key"),
				accepts(checker, template.SecretValue("ApiKey", steps[i].callersHave)), true)
			for _, signer := range running {
				testbed.Equal(t, fmt.Sprint("step ", i, ": voter token"), accepts(checker, token(signer)), true)
			}
		}
	}
	for _, checker := range keys[len(steps)-1] {
		testbed.Equal(t, "the old key or token works at the end",
			accepts(checker, template.SecretValue("ApiKey", old)) || accepts(checker, token(keys[0][0])), false)
	}
}

// samLocal is the variables that `sam local` gives a function: the template's,
// with those that the file overrides.
func samLocal(t *testing.T, function string) (variables, overrides testbed.Settings) {
	text, err := os.ReadFile(filepath.Join(testbed.Root(), "infra", "sam-local.json"))
	testbed.Must(t, err)
	var file struct{ Parameters testbed.Settings }
	testbed.Must(t, json.Unmarshal(text, &file))
	variables = template.Deploy(t, nil).Functions[function].Environment.Variables
	for variable := range variables {
		if value, ok := file.Parameters[variable]; ok {
			variables[variable] = value
		}
	}
	return variables, file.Parameters
}

func TestSamLocalOverridesAllThatOnlyADeploymentCanResolve(t *testing.T) {
	variables, overrides := samLocal(t, admin)
	ofWake, _ := samLocal(t, waker)
	maps.Copy(variables, ofWake)
	for variable := range overrides {
		if _, declared := variables[variable]; !declared {
			t.Errorf("sam local would ignore %s, which the template does not declare", variable)
		}
	}
	for variable, value := range variables {
		if strings.Contains(value, "resolve:") || strings.Contains(value, "Cache") || value == "Table" {
			t.Errorf("sam local would leave %s as %s", variable, value)
		}
	}
}

func TestTheManualNamesEveryParameterOutputAndAlarm(t *testing.T) {
	var manual string
	for _, pattern := range []string{"*.md", "*/*.md"} {
		pages, err := filepath.Glob(filepath.Join(testbed.Root(), "docs", pattern))
		testbed.Must(t, err)
		for _, page := range pages {
			text, err := os.ReadFile(page)
			testbed.Must(t, err)
			manual += string(text)
		}
	}
	parameters := maps.Clone(template.Options["custom domain"])
	maps.Copy(parameters, template.Options["webhook"])
	d := template.Deploy(t, parameters)
	names := slices.AppendSeq(slices.Collect(maps.Keys(d.Parameters)), maps.Keys(d.Outputs))
	for name, resource := range d.Nested["Alarms"].Resources {
		if resource.Type == "AWS::CloudWatch::Alarm" {
			names = append(names, name)
		}
	}
	testbed.Equal(t, "what the manual leaves out",
		slices.DeleteFunc(names, func(name string) bool { return strings.Contains(manual, "`"+name+"`") }), []string{})
}
