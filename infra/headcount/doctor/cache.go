package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/redis/go-redis/v9"

	"headcount/shared/counter"
	"headcount/shared/counter/countercache"
	"headcount/shared/platform/config"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/valkey"
)

// MaxLag is four flushes at their usual pace, and where the stack's alarm is set.
const MaxLag = 2 * time.Minute

func (r *Report) checkCache(ctx context.Context, cloud aws.Config, settings config.Cache, table string) {
	var found *valkey.Found
	if settings.Name != "" {
		found = r.checkElastiCache(ctx, cloud, settings)
	}
	if settings.URL == "" {
		if found == nil {
			return
		}
		settings.URL, settings.Cluster = found.URL, found.Cluster
	}
	client, err := valkey.Open(ctx, cloud, settings, 1, fault.DefaultTiming)
	if err != nil {
		r.add("redis", Fail, err.Error(), setVariable)
		return
	}
	defer client.Close()

	// This runs a script in every slot that counters use, as a flush does, and
	// so meets what a PING would not: a wrong cluster mode, or a narrow ACL.
	backlog, err := countercache.New(client, table).Backlog(ctx)
	var info *redis.InfoCmd
	if err == nil {
		info = client.InfoMap(ctx)
	}
	r.checkRedis(err, info, settings)

	// The ElastiCache API answers outside the cache's VPC too.
	policy, policyErr := "", errors.New("INFO does not report maxmemory_policy")
	if info != nil {
		policy = info.Item("Memory", "maxmemory_policy")
	}
	if policy == "" && found != nil {
		policy, policyErr = valkey.EvictionPolicy(ctx, cloud, *found)
	}
	if info != nil || found != nil {
		r.checkEviction(policy, policyErr)
	}
	if err == nil {
		r.checkFlush(backlog)
	}
}

// checkElastiCache looks the cache up, and compares it with a URL that is set too.
func (r *Report) checkElastiCache(ctx context.Context, cloud aws.Config, settings config.Cache) *valkey.Found {
	found, err := valkey.Discover(ctx, cloud, settings.Name)
	if err != nil {
		// With a URL, the service makes no lookup.
		status := Warn
		if settings.URL == "" {
			status = Fail
		}
		r.add("elasticache", status, err.Error(),
			"Check HEADCOUNT_CACHE_NAME and AWS_REGION, and the permissions "+
				"elasticache:DescribeServerlessCaches and elasticache:DescribeReplicationGroups.")
		return nil
	}
	is := fmt.Sprintf("%s is at %s, with cluster mode %t.", settings.Name, found.URL, found.Cluster)
	given, err := url.Parse(settings.URL)
	agree := err != nil || given.Scheme+"://"+given.Host == found.URL && settings.Cluster == found.Cluster
	if settings.URL != "" && !agree {
		r.add("elasticache", Warn, is+" The settings say otherwise.",
			fmt.Sprintf("Unless they lead there through a tunnel, set HEADCOUNT_REDIS_URL=%s and HEADCOUNT_REDIS_CLUSTER=%t.",
				found.URL, found.Cluster))
	} else {
		r.add("elasticache", OK, is, "")
	}
	return &found
}

const turnClusterOn = "Set HEADCOUNT_REDIS_CLUSTER=true."

func (r *Report) checkRedis(err error, info *redis.InfoCmd, settings config.Cache) {
	switch {
	case err != nil:
		r.add("redis", Fail, err.Error(), redisFix(err))
	case !settings.Cluster && info.Item("Cluster", "cluster_enabled") == "1":
		r.add("redis", Fail, "Redis is in cluster mode and the settings are not, which works only while it has one shard.",
			turnClusterOn)
	default:
		r.add("redis", OK, "Redis answers, and runs scripts.", "")
	}
}

func redisFix(err error) string {
	_, moved := redis.IsMovedError(err)
	switch {
	case redis.IsAuthError(err):
		return "Check the user and password in HEADCOUNT_REDIS_URL. " +
			"With HEADCOUNT_CACHE_USER, allow elasticache:Connect on both the cache and the user."
	case redis.IsPermissionError(err):
		return "Give the Redis user the access string `on ~headcount:* +@all`."
	case moved:
		return turnClusterOn
	case strings.Contains(err.Error(), "cluster support disabled"):
		return "Set HEADCOUNT_REDIS_CLUSTER=false."
	}
	return "Check the host and port in HEADCOUNT_REDIS_URL, and that it says rediss:// just if Redis uses TLS. " +
		"ElastiCache answers only inside its VPC, to what its security group lets in."
}

// checkEviction relies on unflushed counters having no TTL, which keeps every
// volatile policy away from them.
func (r *Report) checkEviction(policy string, err error) {
	const fix = "Set maxmemory-policy to volatile-lru: in redis.conf, with CONFIG SET, or in the cache's parameter group."
	switch {
	case policy == "":
		r.add("eviction", Warn, "The eviction policy is unknown: "+err.Error(),
			"Make sure that maxmemory-policy does not begin with allkeys. "+
				"For ElastiCache, set HEADCOUNT_CACHE_NAME to have it looked up.")
	case strings.HasPrefix(policy, "allkeys"):
		r.add("eviction", Fail, policy+" can drop visits that are not stored yet.", fix)
	default:
		r.add("eviction", OK, policy+" never drops visits that are not stored yet.", "")
	}
}

func (r *Report) checkFlush(backlog counter.Backlog) {
	waiting := fmt.Sprintf("Counters that await a flush: %d. The longest wait is %s.",
		backlog.Counters, backlog.Lag.Round(time.Second))
	if backlog.Lag <= MaxLag {
		r.add("flush", OK, waiting, "")
		return
	}
	r.add("flush", Fail, waiting,
		"Run `headcount flush`, which stores them or says why it cannot. "+
			"Then check the flush function's schedule and logs, or serve's --flush-every.")
}
