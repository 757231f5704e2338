//go:build real

package doctor_test

import (
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"headcount/infra/headcount/doctor"
	"headcount/infra/test/testbed"
)

func onValkey(t *testing.T) *testbed.Stack {
	t.Setenv("HEADCOUNT_TEST_REDIS", "standalone")
	return testbed.New(t)
}

func TestOnlyPoliciesThatEvictKeysWithoutATTLFail(t *testing.T) {
	s := onValkey(t)
	for policy, status := range map[string]doctor.Status{
		"volatile-lru": doctor.OK, "volatile-ttl": doctor.OK, "noeviction": doctor.OK,
		"allkeys-lru": doctor.Fail, "allkeys-lfu": doctor.Fail, "allkeys-random": doctor.Fail,
	} {
		s.Redis.Do("CONFIG", "SET", "maxmemory-policy", policy)
		expect(t, examine(s), "eviction", status, policy)
	}
}

func TestAWrongPasswordAndANarrowACLGetTheirOwnFixes(t *testing.T) {
	s := onValkey(t)
	s.Redis.Do("ACL", "SETUSER", "narrow", "on", ">right", "~other:*", "+@all")
	for password, fix := range map[string]string{"wrong": "user and password", "right": "~headcount:*"} {
		s.Settings["HEADCOUNT_REDIS_URL"] = strings.Replace(s.Redis.URL, "//", "//narrow:"+password+"@", 1)
		expect(t, examine(s), "redis", doctor.Fail, fix)
	}
}

func TestAWrongClusterModeIsFoundEitherWay(t *testing.T) {
	s := onValkey(t)
	s.Settings["HEADCOUNT_REDIS_CLUSTER"] = "true"
	expect(t, examine(s), "redis", doctor.Fail, "HEADCOUNT_REDIS_CLUSTER=false")

	address := testbed.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	_, busPort, _ := net.SplitHostPort(testbed.FreeAddress(t))
	server := exec.Command(testbed.Tool(t, "HEADCOUNT_TEST_VALKEY"), "--bind", "127.0.0.1", "--port", port,
		"--cluster-enabled", "yes", "--cluster-port", busPort, "--cluster-announce-ip", "127.0.0.1")
	server.Dir = t.TempDir()
	testbed.Start(t, server)
	admin := redis.NewClient(&redis.Options{Addr: address})
	defer admin.Close()
	testbed.Eventually(t, "the node to take the slots", func() bool {
		return admin.ClusterAddSlotsRange(t.Context(), 0, 16383).Err() == nil
	})
	testbed.Eventually(t, "the cluster to form", func() bool {
		return strings.Contains(admin.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
	})

	s.Settings["HEADCOUNT_REDIS_URL"] = "redis://" + address
	report := examine(s)
	expect(t, report, "redis", doctor.OK)
	expect(t, report, "eviction", doctor.OK, "noeviction")
	s.Settings["HEADCOUNT_REDIS_CLUSTER"] = "false"
	expect(t, examine(s), "redis", doctor.Fail, "HEADCOUNT_REDIS_CLUSTER=true")
}
