// Package local runs embedded stand-ins for DynamoDB and Redis on loopback.
// No Lambda binary links it.
package local

import (
	"context"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

// Cloud points AWS clients at a local endpoint with made-up credentials, so
// that nothing in the user's environment can lead them to a real account.
func Cloud(endpoint string) aws.Config {
	return aws.Config{
		Region:       "us-east-1",
		BaseEndpoint: &endpoint,
		Credentials:  credentials.NewStaticCredentialsProvider("local", "local", ""),
	}
}

// StartRedis runs an embedded Redis until ctx ends.
func StartRedis(ctx context.Context, address string) (*miniredis.Miniredis, error) {
	server := miniredis.NewMiniRedis()
	if err := server.StartAddr(address); err != nil {
		return nil, err
	}
	go func() {
		defer server.Close()
		// miniredis expires keys only when it is told that time has passed.
		ticker := time.NewTicker(250 * time.Millisecond)
		defer ticker.Stop()
		for last := time.Now(); ; {
			select {
			case <-ctx.Done():
				return
			case now := <-ticker.C:
				server.FastForward(now.Sub(last))
				last = now
			}
		}
	}()
	return server, nil
}
