package valkey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/elasticache"
	"github.com/aws/aws-sdk-go-v2/service/elasticache/types"
)

// lookupTimeout is what a subnet with no route to the ElastiCache API costs.
const lookupTimeout = 5 * time.Second

// Found is how to reach an ElastiCache cache.
type Found struct {
	URL        string
	Cluster    bool
	Serverless bool
	// Node is one node of a replication group.
	Node string
}

// Discover finds a Serverless cache, or else a replication group, by name.
func Discover(ctx context.Context, cloud aws.Config, name string) (Found, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	api := elasticache.NewFromConfig(cloud)

	caches, cachesErr := api.DescribeServerlessCaches(ctx,
		&elasticache.DescribeServerlessCachesInput{ServerlessCacheName: &name})
	if cachesErr == nil && len(caches.ServerlessCaches) > 0 {
		return reachServerless(name, caches.ServerlessCaches[0])
	}
	// Whatever the error was: a caller may be allowed to describe only this kind.
	groups, groupsErr := api.DescribeReplicationGroups(ctx,
		&elasticache.DescribeReplicationGroupsInput{ReplicationGroupId: &name})
	if groupsErr == nil && len(groups.ReplicationGroups) > 0 {
		return reachGroup(name, groups.ReplicationGroups[0])
	}
	if err := cmp.Or(
		unless[*types.ServerlessCacheNotFoundFault](cachesErr), unless[*types.ReplicationGroupNotFoundFault](groupsErr),
	); err != nil {
		return Found{}, fmt.Errorf("could not look up cache %q; "+
			"where the ElastiCache API is out of reach, set HEADCOUNT_REDIS_URL too: %w", name, err)
	}
	return Found{}, fmt.Errorf("%s has no Serverless cache or replication group named %q; check the name and the region",
		cloud.Region, name)
}

// unless drops an error of the expected type.
func unless[Expected error](err error) error {
	if _, expected := errors.AsType[Expected](err); expected {
		return nil
	}
	return err
}

func reachServerless(name string, cache types.ServerlessCache) (Found, error) {
	if aws.ToString(cache.Engine) == "memcached" {
		return Found{}, fmt.Errorf("cache %q runs Memcached; use one that runs Valkey or Redis OSS", name)
	}
	return reach(name, cache.Endpoint, true, Found{Cluster: true, Serverless: true})
}

func reachGroup(name string, group types.ReplicationGroup) (Found, error) {
	found, endpoint := Found{Cluster: aws.ToBool(group.ClusterEnabled)}, group.ConfigurationEndpoint
	if !found.Cluster && len(group.NodeGroups) > 0 {
		endpoint = group.NodeGroups[0].PrimaryEndpoint
	}
	if len(group.MemberClusters) > 0 {
		found.Node = group.MemberClusters[0]
	}
	return reach(name, endpoint, aws.ToBool(group.TransitEncryptionEnabled), found)
}

func reach(name string, endpoint *types.Endpoint, tls bool, found Found) (Found, error) {
	if endpoint == nil || endpoint.Address == nil {
		return Found{}, fmt.Errorf("cache %q has no endpoint yet; wait until it is available", name)
	}
	scheme := "redis"
	if tls {
		scheme = "rediss"
	}
	found.URL = fmt.Sprintf("%s://%s:%d", scheme, *endpoint.Address, aws.ToInt32(endpoint.Port))
	return found, nil
}

// EvictionPolicy is a cache's maxmemory-policy. ElastiCache forbids CONFIG, so
// it comes from the parameter group.
func EvictionPolicy(ctx context.Context, cloud aws.Config, cache Found) (string, error) {
	if cache.Serverless {
		return "volatile-lru", nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	api := elasticache.NewFromConfig(cloud)
	nodes, err := api.DescribeCacheClusters(ctx, &elasticache.DescribeCacheClustersInput{CacheClusterId: &cache.Node})
	if err != nil {
		return "", err
	}
	if len(nodes.CacheClusters) == 0 || nodes.CacheClusters[0].CacheParameterGroup == nil {
		return "", fmt.Errorf("node %q has no parameter group", cache.Node)
	}
	pages := elasticache.NewDescribeCacheParametersPaginator(api, &elasticache.DescribeCacheParametersInput{
		CacheParameterGroupName: nodes.CacheClusters[0].CacheParameterGroup.CacheParameterGroupName,
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return "", err
		}
		for _, parameter := range page.Parameters {
			if aws.ToString(parameter.ParameterName) == "maxmemory-policy" {
				return aws.ToString(parameter.ParameterValue), nil
			}
		}
	}
	return "", errors.New("the parameter group has no maxmemory-policy")
}
