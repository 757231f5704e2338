package testbed

import (
	"crypto/tls"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

// forbidden is what ElastiCache Serverless lacks, among the commands that a
// program like this one might reach for. It lacks TIME only within a script.
const forbidden = "-time -keys -wait -waitaof -function -fcall -fcall_ro -config -select -watch " +
	"-swapdb -move -migrate -monitor -debug -object -memory -psubscribe"

// Redis is a server that one test has to itself.
type Redis struct {
	// URL leads through Wire, and DirectURL around it where the server allows.
	URL, DirectURL string
	Cluster        bool
	Wire           *Wire
	// Admin may do anything, and does not go through the wire.
	Admin *redis.Client
	// Process is nil for the embedded server.
	Process *os.Process

	t testing.TB
}

// StartRedis starts the kind of server that HEADCOUNT_TEST_REDIS names:
// standalone, cluster, or by default the embedded one.
func StartRedis(t testing.TB) *Redis {
	r := &Redis{t: t, Wire: startWire(t)}
	admin := &redis.Options{}
	switch kind := os.Getenv("HEADCOUNT_TEST_REDIS"); kind {
	case "":
		admin.Addr = startEmbeddedRedis(t)
	case "standalone":
		admin.Addr = FreeAddress(t)
		r.run("--port", port(admin.Addr))
	case "cluster":
		admin.Addr, admin.Password, admin.TLSConfig = FreeAddress(t), "admin", &tls.Config{ServerName: "127.0.0.1"}
		r.runCluster(admin.Addr)
	default:
		t.Fatalf("HEADCOUNT_TEST_REDIS is %q, and must be standalone or cluster", kind)
	}
	r.Wire.upstream.Store(&admin.Addr)
	r.URL, r.DirectURL = "redis://"+r.Wire.listener.Addr().String(), "redis://"+admin.Addr
	r.Admin = redis.NewClient(admin)
	t.Cleanup(func() { _ = r.Admin.Close() })
	Eventually(t, "Redis to answer", func() bool { return r.Admin.Ping(t.Context()).Err() == nil })
	if r.Cluster {
		r.URL = "rediss://headcount:secret@" + r.Wire.listener.Addr().String()
		r.DirectURL = r.URL
		Must(t, r.Admin.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
		Eventually(t, "the cluster to form",
			func() bool { return strings.Contains(r.Admin.ClusterInfo(t.Context()).Val(), "cluster_state:ok") })
	}
	return r
}

// runCluster stands in for ElastiCache Serverless: cluster mode as one shard,
// TLS only, and a user with an ACL. The node announces the wire as its address.
func (r *Redis) runCluster(address string) {
	r.Cluster = true
	certificate, key := Tool(r.t, "SSL_CERT_FILE"), Tool(r.t, "HEADCOUNT_TEST_TLS_KEY")
	acl := filepath.Join(r.t.TempDir(), "users.acl")
	const users = "user default on >admin ~* &* +@all\nuser headcount on >secret ~headcount:* +@all " + forbidden + "\n"
	Must(r.t, os.WriteFile(acl, []byte(users), 0o600))
	r.run("--port", "0", "--tls-port", port(address), "--tls-cert-file", certificate, "--tls-key-file", key,
		"--tls-ca-cert-file", certificate,
		"--tls-auth-clients", "no", "--tls-cluster", "yes", "--aclfile", acl,
		"--cluster-enabled", "yes", "--cluster-port", port(FreeAddress(r.t)),
		"--cluster-announce-ip", "127.0.0.1", "--cluster-announce-tls-port", port(r.Wire.listener.Addr().String()))
}

func (r *Redis) run(args ...string) {
	server := exec.Command(Tool(r.t, "HEADCOUNT_TEST_VALKEY"),
		append([]string{"--bind", "127.0.0.1", "--save", "", "--maxmemory-policy", "volatile-lru"}, args...)...)
	server.Dir = r.t.TempDir()
	Start(r.t, server)
	r.Process = server.Process
}

func port(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

// Empty loses everything, as a restart does.
func (r *Redis) Empty() { Must(r.t, r.Admin.FlushAll(r.t.Context()).Err()) }

// Keys lists the keys that match a pattern.
func (r *Redis) Keys(pattern string) []string {
	keys, err := r.Admin.Keys(r.t.Context(), pattern).Result()
	Must(r.t, err)
	return keys
}

// Snapshot returns a function that rewinds the server to this moment, as a
// failover to a lagging replica does.
func (r *Redis) Snapshot() (rewind func()) {
	ctx := r.t.Context()
	var restores []func() error
	for _, key := range r.Keys("*") {
		switch kind := r.Admin.Type(ctx, key).Val(); kind {
		case "hash":
			fields := r.Admin.HGetAll(ctx, key).Val()
			restores = append(restores, func() error { return r.Admin.HSet(ctx, key, fields).Err() })
		case "zset":
			members := r.Admin.ZRangeWithScores(ctx, key, 0, -1).Val()
			restores = append(restores, func() error { return r.Admin.ZAdd(ctx, key, members...).Err() })
		case "set":
			members := r.Admin.SMembers(ctx, key).Val()
			restores = append(restores, func() error { return r.Admin.SAdd(ctx, key, members).Err() })
		case "string":
			value := r.Admin.Get(ctx, key).Val()
			restores = append(restores, func() error { return r.Admin.Set(ctx, key, value, 0).Err() })
		}
		if life := r.Admin.PTTL(ctx, key).Val(); life > 0 {
			restores = append(restores, func() error { return r.Admin.PExpire(ctx, key, life).Err() })
		}
	}
	return func() {
		r.Empty()
		for _, restore := range restores {
			Must(r.t, restore())
		}
	}
}
