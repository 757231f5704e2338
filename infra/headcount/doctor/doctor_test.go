package doctor_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"headcount/infra/headcount/doctor"
	"headcount/infra/headcount/local"
	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
	"headcount/shared/task"
)

func examineAt(s *testbed.Stack, endpoint string) doctor.Report {
	return doctor.Examine(s.T.Context(), s.Settings.Get, func(context.Context) (aws.Config, error) {
		return local.Cloud(endpoint), nil
	})
}

func examine(s *testbed.Stack) doctor.Report { return examineAt(s, s.Dynamo.URL) }

// expect checks the findings of one check: their status, and what they say.
func expect(t *testing.T, report doctor.Report, check string, status doctor.Status, says ...string) {
	t.Helper()
	said := ""
	for _, finding := range report.Findings {
		if finding.Check == check {
			said += finding.Detail + " " + finding.Fix + "\n"
			if finding.Status != status || (finding.Fix == "") != (status == doctor.OK) {
				t.Errorf("got %+v, want status %s and a fix for anything but ok", finding, status)
			}
		}
	}
	if said == "" || status == doctor.Fail && report.OK {
		t.Errorf("no %s of %s in %+v", status, check, report)
	}
	testbed.Contains(t, said, says...)
}

func TestAHealthyDeploymentPassesAndIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	s.Do("POST /v1/counters/blog/visits?key=a", "").Want("200")
	keys := len(s.Redis.Keys("*"))
	report := examine(s)
	testbed.Equal(t, "ok", report.OK, true)
	for _, check := range []string{"settings", "table", "tasks", "redis"} {
		expect(t, report, check, doctor.OK)
	}
	expect(t, report, "flush", doctor.OK, "await a flush: 1.")
	testbed.Equal(t, "keys, pending counters and table writes",
		[]int{len(s.Redis.Keys("*")), s.Pending(), s.Dynamo.TakeUsage().WriteCalls}, []int{keys, 1, 0})
}

func TestADeploymentOfPollsOnlyNeedsNoCache(t *testing.T) {
	t.Parallel()
	report := examine(testbed.NewPolls(t))
	expect(t, report, "table", doctor.OK)
	testbed.Equal(t, "ok", report.OK, true)
	testbed.Equal(t, "findings", len(report.Findings), 3)
}

func TestATaskThatIsLongDueFails(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	late := task.Task{Kind: task.ExpireHold, Subject: "p", Due: time.Now().Add(-doctor.MaxTaskLag - time.Second)}
	testbed.Must(t, s.Apps[0].Table.Transact(t.Context(), task.Put(late)))
	expect(t, examine(s), "tasks", doctor.Fail, "Holds do not expire", "headcount flush")
}

func TestEveryBadSettingIsNamedAndTheStoresAreStillChecked(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	s.Settings["HEADCOUNT_API_KEY"], s.Settings["HEADCOUNT_TIME_ZONE"], s.Settings["HEADCOUNT_ALLOWED_ORIGINS"] =
		"hunter2", "Seoul", "blog.example"
	report := examine(s)
	expect(t, report, "settings", doctor.Fail, "HEADCOUNT_API_KEY", "HEADCOUNT_TIME_ZONE", "HEADCOUNT_ALLOWED_ORIGINS")
	expect(t, report, "table", doctor.OK)
	expect(t, report, "redis", doctor.OK)
	testbed.Equal(t, "shows the key", strings.Contains(fmt.Sprint(report), "hunter2"), false)
}

func TestAnEmptyEnvironmentListsWhatToSet(t *testing.T) {
	t.Parallel()
	report := doctor.Examine(t.Context(), testbed.Settings{}.Get, func(context.Context) (aws.Config, error) {
		return aws.Config{}, errors.New("AWS_REGION is not set")
	})
	expect(t, report, "settings", doctor.Fail, "AWS_REGION", "HEADCOUNT_TABLE", "HEADCOUNT_API_KEY",
		"HEADCOUNT_VOTER_SECRET", "HEADCOUNT_REDIS_URL")
}

func TestAMalformedRedisURLIsNamedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	s.Settings["HEADCOUNT_REDIS_URL"] = "redis://:hunter2@127.0.0.1:port"
	report := examine(s)
	expect(t, report, "settings", doctor.Fail, "HEADCOUNT_REDIS_URL must look like")
	testbed.Equal(t, "shows the password", strings.Contains(fmt.Sprint(report), "hunter2"), false)
}

func TestATableThatIsMissingWrongOrDownGetsItsOwnFix(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	s.Settings["HEADCOUNT_TABLE"] += "-other"
	defer func() { s.Settings["HEADCOUNT_TABLE"] = strings.TrimSuffix(s.Table(), "-other") }()
	expect(t, examine(s), "table", doctor.Fail, "has no table named", "--create-table")

	schema := dynamo.Schema(s.Table())
	schema.GlobalSecondaryIndexes, schema.AttributeDefinitions = nil, schema.AttributeDefinitions[:2]
	_, err := dynamodb.NewFromConfig(local.Cloud(s.Dynamo.URL)).CreateTable(t.Context(), schema)
	testbed.Must(t, err)
	expect(t, examine(s), "table", doctor.Fail, "by-ranking", "update-table")

	s.Dynamo.Intercept(func(contention.Call) contention.Fault { return contention.Fault{Fail: true} })
	expect(t, examine(s), "table", doctor.Fail, "dynamodb:DescribeTable")
}

func TestARedisThatIsDownFailsWithoutAGuessAtTheLag(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	s.Redis.Wire.Set(testbed.Down)
	report := examine(s)
	expect(t, report, "redis", doctor.Fail, "host and port")
	testbed.Equal(t, "last check", report.Findings[len(report.Findings)-1].Check, "redis")
}

func TestARedisThatRefusesScriptsFails(t *testing.T) {
	t.Parallel()
	s, cache := testbed.NewPolls(t), miniredis.RunT(t)
	cache.Server().SetPreHook(func(peer *server.Peer, command string, _ ...string) bool {
		script := strings.HasPrefix(command, "EVAL") || command == "SCRIPT"
		if script {
			peer.WriteError("NOPERM this user has no permissions to run the 'eval' command")
		}
		return script
	})
	s.Settings["HEADCOUNT_POLLS_ONLY"], s.Settings["HEADCOUNT_REDIS_URL"] = "", "redis://"+cache.Addr()
	expect(t, examine(s), "redis", doctor.Fail, "NOPERM", "+@all")
}

func TestALateFlushFailsUntilItHasRun(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	s.Do("POST /v1/counters/blog/visits?key=a", "").Want("200")
	s.Redis.ShiftMark("blog:a", -doctor.MaxLag)
	expect(t, examine(s), "flush", doctor.Fail, "await a flush: 1.", "headcount flush")
	s.Flush()
	expect(t, examine(s), "flush", doctor.OK, "await a flush: 0.")
}

// elastiCache is an endpoint for both APIs, at which the stack's Redis is the
// replication group "shared".
func elastiCache(s *testbed.Stack, policy string) string {
	host, port, _ := net.SplitHostPort(strings.TrimPrefix(s.Redis.URL, "redis://"))
	results := map[string]string{
		"DescribeReplicationGroups": `<ReplicationGroups><ReplicationGroup>
			<MemberClusters><ClusterId>shared-001</ClusterId></MemberClusters><NodeGroups><NodeGroup>
			<PrimaryEndpoint><Address>` + host + `</Address><Port>` + port + `</Port></PrimaryEndpoint>
			</NodeGroup></NodeGroups></ReplicationGroup></ReplicationGroups>`,
		"DescribeCacheClusters": `<CacheClusters><CacheCluster><CacheParameterGroup>
			<CacheParameterGroupName>tuned</CacheParameterGroupName></CacheParameterGroup></CacheCluster></CacheClusters>`,
		"DescribeCacheParameters": `<Parameters><Parameter><ParameterName>maxmemory-policy</ParameterName>
			<ParameterValue>` + policy + `</ParameterValue></Parameter></Parameters>`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Amz-Target") != "" {
			s.Dynamo.ServeHTTP(w, r)
			return
		}
		action := r.FormValue("Action")
		result := results[action]
		if action == "DescribeReplicationGroups" && r.FormValue("ReplicationGroupId") != "shared" {
			result = ""
		}
		fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult>%[2]s</%[1]sResult></%[1]sResponse>", action, result)
	}))
	s.T.Cleanup(server.Close)
	return server.URL
}

func TestACacheIsCheckedByItsNameAlone(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	api := elastiCache(s, "volatile-lru")
	s.Settings["HEADCOUNT_REDIS_URL"], s.Settings["HEADCOUNT_CACHE_NAME"] = "", "shared"
	report := examineAt(s, api)
	expect(t, report, "elasticache", doctor.OK, s.Redis.URL)
	expect(t, report, "redis", doctor.OK)
	expect(t, report, "eviction", doctor.OK, "volatile-lru")

	s.Settings["HEADCOUNT_CACHE_NAME"] = "misspelt"
	expect(t, examineAt(s, api), "elasticache", doctor.Fail, `named "misspelt"`)
}

func TestAnUnsafeParameterGroupIsFoundFromOutsideTheVPC(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	s.Settings["HEADCOUNT_CACHE_NAME"] = "shared"
	s.Redis.Wire.Set(testbed.Down)
	report := examineAt(s, elastiCache(s, "allkeys-lru"))
	expect(t, report, "redis", doctor.Fail, "inside its VPC")
	expect(t, report, "eviction", doctor.Fail, "allkeys-lru", "parameter group")
}

func TestAURLThatDiffersFromTheNamedCacheIsAWarning(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	s.Settings["HEADCOUNT_REDIS_URL"], s.Settings["HEADCOUNT_CACHE_NAME"] = s.Redis.DirectURL, "shared"
	report := examineAt(s, elastiCache(s, "volatile-lru"))
	expect(t, report, "elasticache", doctor.Warn, "HEADCOUNT_REDIS_URL="+s.Redis.URL)
	testbed.Equal(t, "ok", report.OK, true)
}

func TestAPolicyThatCannotBeReadIsAWarning(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	silent, err := local.StartRedis(t.Context(), "127.0.0.1:0")
	testbed.Must(t, err)
	s.Settings["HEADCOUNT_REDIS_URL"] = "redis://" + silent.Addr()
	expect(t, examine(s), "eviction", doctor.Warn, "allkeys")
}
