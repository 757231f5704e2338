package valkey_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/redis/go-redis/v9"

	"headcount/infra/headcount/local"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/config"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/valkey"
)

// The signature itself is compared with botocore's in infra/test/template.

// signIn is what a client for this URL would send on each new connection. It
// makes no connection.
func signIn(t *testing.T, cloud aws.Config, address string) func(context.Context) (user, password string, err error) {
	client, err := valkey.Open(t.Context(), cloud, config.Cache{URL: address, Name: "My-Cache", User: "counter"}, 1,
		fault.DefaultTiming)
	testbed.Must(t, err)
	defer client.Close()
	return client.(*redis.Client).Options().CredentialsProviderContext
}

func TestTheTokenNamesTheCacheAndItsKindAndNotItsEndpoint(t *testing.T) {
	for address, kind := range map[string]string{"rediss://c-abc123.serverless.example:6379": "ServerlessCache",
		"rediss://master.c.example:6379": ""} {
		user, password, err := signIn(t, local.Cloud("http://127.0.0.1:1"), address)(t.Context())
		testbed.Must(t, err)
		token, err := url.Parse("https://" + password)
		testbed.Must(t, err)
		query := token.Query()
		testbed.Equal(t, address, []string{user, token.Host, query.Get("User"), query.Get("ResourceType")},
			[]string{"counter", "my-cache", "counter", kind})
	}
}

func TestEachConnectionSignsWithTheCredentialsOfThatMoment(t *testing.T) {
	cloud, key := local.Cloud("http://127.0.0.1:1"), "FIRST"
	cloud.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		if key == "" {
			return aws.Credentials{}, errors.New("expired")
		}
		return aws.Credentials{AccessKeyID: key, SecretAccessKey: "secret"}, nil
	})
	connect := signIn(t, cloud, "rediss://127.0.0.1:1")
	for _, key = range []string{"FIRST", "SECOND"} {
		_, password, err := connect(t.Context())
		testbed.Must(t, err)
		testbed.Contains(t, password, "X-Amz-Credential="+key)
	}
	key = ""
	_, _, err := connect(t.Context())
	testbed.Contains(t, fmt.Sprint(err), "IAM token", "expired")
}

func TestATokenIsNeverSentInTheClear(t *testing.T) {
	_, err := valkey.Open(t.Context(), local.Cloud("http://127.0.0.1:1"),
		config.Cache{URL: "redis://127.0.0.1:1", Name: "c", User: "counter"}, 1, fault.DefaultTiming)
	testbed.Contains(t, fmt.Sprint(err), "HEADCOUNT_CACHE_USER needs TLS")
}
