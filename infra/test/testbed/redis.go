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
	RedisAdmin
	// Process is nil for the embedded server.
	Process *os.Process

	t testing.TB
}

// StartRedis starts the kind of server that HEADCOUNT_TEST_REDIS names:
// standalone, cluster, or by default the embedded one.
func StartRedis(t testing.TB) *Redis {
	r := &Redis{t: t, Wire: startWire(t)}
	options := &redis.Options{}
	switch kind := os.Getenv("HEADCOUNT_TEST_REDIS"); kind {
	case "":
		options.Addr = startEmbeddedRedis(t)
	case "standalone":
		options.Addr = FreeAddress(t)
		r.run("--port", port(options.Addr))
	case "cluster":
		options.Addr, options.Password, options.TLSConfig = FreeAddress(t), "admin", &tls.Config{ServerName: "127.0.0.1"}
		r.runCluster(options.Addr)
	default:
		t.Fatalf("HEADCOUNT_TEST_REDIS is %q, and must be standalone or cluster", kind)
	}
	r.Wire.upstream.Store(&options.Addr)
	r.URL, r.DirectURL = "redis://"+r.Wire.listener.Addr().String(), "redis://"+options.Addr
	client := redis.NewClient(options)
	r.RedisAdmin = redisAdmin{t, client}
	t.Cleanup(func() { _ = client.Close() })
	Eventually(t, "Redis to answer", func() bool { return client.Ping(t.Context()).Err() == nil })
	if r.Cluster {
		r.URL = "rediss://headcount:secret@" + r.Wire.listener.Addr().String()
		r.DirectURL = r.URL
		Must(t, client.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
		Eventually(t, "the cluster to form",
			func() bool { return strings.Contains(client.ClusterInfo(t.Context()).Val(), "cluster_state:ok") })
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
