// Package valkey connects to Redis or Valkey, by URL or as an ElastiCache cache.
package valkey

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"headcount/shared/platform/config"
	"headcount/shared/platform/fault"
)

const (
	resends = 5
	// resendPause is short because a handshake has re-sends of its own within
	// each of these, and a read waits for them all before it turns to the table.
	resendPause = 20 * time.Millisecond
	// connectionLife is under the 12 hours after which ElastiCache ends a
	// connection that was made with an IAM token.
	connectionLife = 11 * time.Hour
)

// The client's own log lines are not JSON, and repeat errors that it returns.
func init() { logging.Disable() }

// Open makes a client without calling Redis. Given only a cache's name, it asks ElastiCache for the endpoint.
func Open(
	ctx context.Context, cloud aws.Config, settings config.Cache, poolSize int, timing fault.Timing,
) (redis.UniversalClient, error) {
	if settings.URL == "" {
		found, err := Discover(ctx, cloud, settings.Name)
		if err != nil {
			return nil, fmt.Errorf("HEADCOUNT_CACHE_NAME: %w", err)
		}
		settings.URL, settings.Cluster = found.URL, found.Cluster
	}
	target, err := redis.ParseURL(settings.URL)
	if err != nil || target.Network != "tcp" {
		// The parser's message would quote the password.
		return nil, errors.New("HEADCOUNT_REDIS_URL must look like redis://host:6379 or rediss://user:password@host:6379")
	}
	// A connection that died while the function was frozen uses up one send, and leaves time for two on a new one.
	sendTimeout := timing.CacheCall / 3
	options := &redis.UniversalOptions{
		Addrs: []string{target.Addr}, DB: target.DB, IsClusterMode: settings.Cluster,
		Username: target.Username, Password: target.Password, TLSConfig: target.TLSConfig,

		DialTimeout: 2 * sendTimeout, ReadTimeout: sendTimeout, WriteTimeout: sendTimeout, ContextTimeoutEnabled: true,
		DialerRetries: 1, MaxRedirects: resends, MaxRetryBackoff: resendPause,
		PoolSize: poolSize, ConnMaxLifetime: connectionLife,

		// Each of these would add round trips to a cold start.
		Protocol: 2, DisableIdentity: true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}
	if !settings.Cluster {
		options.MaxRetries = resends
	}
	if settings.User != "" {
		if target.TLSConfig == nil {
			return nil, errors.New("HEADCOUNT_CACHE_USER needs TLS: " +
				"use rediss:// in HEADCOUNT_REDIS_URL, and a cache with encryption in transit")
		}
		serverless := strings.Contains(target.Addr, ".serverless.")
		user := IAMUser{Cache: settings.Name, Name: settings.User, Serverless: serverless}
		options.CredentialsProviderContext = func(ctx context.Context) (string, string, error) {
			token, err := user.Token(ctx, cloud, time.Now())
			return user.Name, token, err
		}
	}
	client := redis.NewUniversalClient(options)
	client.AddHook(signInRetry{timing})
	return client, nil
}
