package valkey_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"headcount/infra/headcount/local"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/config"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/valkey"
)

// replies gives, for "Action name", the inside of the reply in the shape of the
// ElastiCache API reference, or the code of an error.
type replies map[string]string

var notFound = map[string]string{
	"DescribeServerlessCaches":  "ServerlessCacheNotFoundFault",
	"DescribeReplicationGroups": "ReplicationGroupNotFoundFault",
	"DescribeCacheClusters":     "CacheClusterNotFound",
}

func (known replies) cloud(t *testing.T) aws.Config {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		action, asked := r.FormValue("Action"), ""
		for _, parameter := range []string{"ServerlessCacheName", "ReplicationGroupId", "CacheClusterId",
			"CacheParameterGroupName", "Marker"} {
			asked += r.FormValue(parameter)
		}
		reply, ok := known[action+" "+asked]
		if !ok {
			reply = notFound[action]
		}
		if !strings.HasPrefix(reply, "<") {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `<ErrorResponse><Error><Type>Sender</Type><Code>%s</Code>
				<Message>refused</Message></Error></ErrorResponse>`, reply)
			return
		}
		fmt.Fprintf(w, `<%[1]sResponse xmlns="http://elasticache.amazonaws.com/doc/2015-02-02/">
			<%[1]sResult>%[2]s</%[1]sResult></%[1]sResponse>`, action, reply)
	}))
	t.Cleanup(server.Close)
	return local.Cloud(server.URL)
}

func endpoint(tag, host string, port int) string {
	return fmt.Sprintf("<%[1]s><Address>%[2]s</Address><Port>%[3]d</Port></%[1]s>", tag, host, port)
}

func serverless(engine, rest string) string {
	return "<ServerlessCaches><member><Engine>" + engine + "</Engine>" + rest + "</member></ServerlessCaches>"
}

func group(cluster, tls bool, rest string) string {
	return fmt.Sprintf(`<ReplicationGroups><ReplicationGroup><ClusterEnabled>%t</ClusterEnabled>
		<TransitEncryptionEnabled>%t</TransitEncryptionEnabled>
		<MemberClusters><ClusterId>c-001</ClusterId><ClusterId>c-002</ClusterId></MemberClusters>
		%s</ReplicationGroup></ReplicationGroups>`, cluster, tls, rest)
}

func primary(host string, port int) string {
	return "<NodeGroups><NodeGroup>" + endpoint("PrimaryEndpoint", host, port) +
		endpoint("ReaderEndpoint", "replica.example", port) + "</NodeGroup></NodeGroups>"
}

func TestACacheIsFoundByItsName(t *testing.T) {
	for name, c := range map[string]struct {
		api  replies
		want valkey.Found
	}{
		"Serverless": {
			replies{"DescribeServerlessCaches c": serverless("valkey", endpoint("Endpoint", "c.serverless.example", 6379)+
				endpoint("ReaderEndpoint", "c.serverless.example", 6380))},
			valkey.Found{URL: "rediss://c.serverless.example:6379", Cluster: true, Serverless: true},
		},
		"a group in cluster mode": {
			replies{"DescribeReplicationGroups c": group(true, true,
				endpoint("ConfigurationEndpoint", "clustercfg.example", 6379)+
					"<NodeGroups><NodeGroup><Slots>0-16383</Slots></NodeGroup></NodeGroups>")},
			valkey.Found{URL: "rediss://clustercfg.example:6379", Cluster: true, Node: "c-001"},
		},
		"a group with one primary and no TLS": {
			replies{"DescribeReplicationGroups c": group(false, false, primary("primary.example", 7000))},
			valkey.Found{URL: "redis://primary.example:7000", Node: "c-001"},
		},
		"a group, by a caller who may not describe Serverless caches": {
			replies{"DescribeServerlessCaches c": "AccessDenied",
				"DescribeReplicationGroups c": group(false, true, primary("primary.example", 6379))},
			valkey.Found{URL: "rediss://primary.example:6379", Node: "c-001"},
		},
	} {
		found, err := valkey.Discover(t.Context(), c.api.cloud(t), "c")
		testbed.Must(t, err)
		testbed.Equal(t, name, found, c.want)
	}
}

func TestALookupThatFailsSaysWhy(t *testing.T) {
	for cause, api := range map[string]replies{
		`us-east-1 has no Serverless cache or replication group named "c"`: {},

		"no endpoint yet": {"DescribeServerlessCaches c": serverless("valkey", "<Status>creating</Status>")},
		"wait until":      {"DescribeReplicationGroups c": group(false, true, "<Status>creating</Status>")},
		"runs Memcached": {"DescribeServerlessCaches c": serverless("memcached",
			endpoint("Endpoint", "c.serverless.example", 11211))},
		"AccessDenied": {"DescribeServerlessCaches c": "AccessDenied"},
		"ExpiredToken": {"DescribeReplicationGroups c": "ExpiredToken"},
	} {
		_, err := valkey.Open(t.Context(), api.cloud(t), config.Cache{Name: "c"}, 1, fault.DefaultTiming)
		testbed.Contains(t, fmt.Sprint(err), "HEADCOUNT_CACHE_NAME", cause)
	}
}

func TestAClientGivenOnlyANameReachesTheCache(t *testing.T) {
	server, err := local.StartRedis(t.Context(), "127.0.0.1:0")
	testbed.Must(t, err)
	api := replies{"DescribeReplicationGroups c": group(false, false, primary("127.0.0.1", server.Server().Addr().Port))}
	client, err := valkey.Open(t.Context(), api.cloud(t), config.Cache{Name: "c"}, 1, fault.DefaultTiming)
	testbed.Must(t, err)
	defer client.Close()
	testbed.Must(t, client.Set(t.Context(), "reached", "yes", 0).Err())
	testbed.Equal(t, "keys", server.Keys(), []string{"reached"})
}

func TestTheEvictionPolicyIsFoundOnAnyPageOfTheParameterGroup(t *testing.T) {
	parameter := func(name, value string) string {
		return "<Parameters><Parameter><ParameterName>" + name + "</ParameterName>" +
			"<ParameterValue>" + value + "</ParameterValue></Parameter></Parameters>"
	}
	cloud := replies{
		"DescribeCacheClusters c-001": `<CacheClusters><CacheCluster><CacheParameterGroup>
			<CacheParameterGroupName>tuned</CacheParameterGroupName></CacheParameterGroup></CacheCluster></CacheClusters>`,
		"DescribeCacheParameters tuned":      parameter("activedefrag", "no") + "<Marker>+more</Marker>",
		"DescribeCacheParameters tuned+more": parameter("maxmemory-policy", "allkeys-lru"),
	}.cloud(t)
	for want, cache := range map[string]valkey.Found{"allkeys-lru": {Node: "c-001"}, "volatile-lru": {Serverless: true}} {
		policy, err := valkey.EvictionPolicy(t.Context(), cloud, cache)
		testbed.Must(t, err)
		testbed.Equal(t, "policy", policy, want)
	}
	_, err := valkey.EvictionPolicy(t.Context(), cloud, valkey.Found{Node: "gone"})
	testbed.Contains(t, fmt.Sprint(err), "CacheClusterNotFound")
}
