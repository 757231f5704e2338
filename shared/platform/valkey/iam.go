package valkey

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// IAMUser is an ElastiCache user that signs in with IAM.
type IAMUser struct {
	Cache, Name string
	Serverless  bool
}

// Token is the user's password for the next 15 minutes: a presigned request,
// less its scheme, that is never sent. Its host is the cache's name.
func (u IAMUser) Token(ctx context.Context, cloud aws.Config, now time.Time) (string, error) {
	credentials, err := cloud.Credentials.Retrieve(ctx)
	if err != nil {
		return "", fmt.Errorf("credentials for the cache's IAM token: %w", err)
	}
	query := url.Values{"Action": {"connect"}, "User": {u.Name}, "X-Amz-Expires": {"900"}}
	if u.Serverless {
		query.Set("ResourceType", "ServerlessCache")
	}
	request := &http.Request{
		Method: http.MethodGet,
		URL:    &url.URL{Scheme: "https", Host: strings.ToLower(u.Cache), Path: "/", RawQuery: query.Encode()},
		Header: http.Header{},
	}
	emptyBody := sha256.Sum256(nil)
	signed, _, err := v4.NewSigner().PresignHTTP(ctx, credentials, request,
		hex.EncodeToString(emptyBody[:]), "elasticache", cloud.Region, now)
	return strings.TrimPrefix(signed, "https://"), err
}
