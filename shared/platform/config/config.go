// Package config reads Headcount's settings. They come in groups, so that each
// function asks only for those it uses, and every error names its variable.
package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/realclientip/realclientip-go"
)

// Version is the release, set by the linker.
var Version = "dev"

// MinSecretBytes is the length of the shortest key or secret.
const MinSecretBytes = 32

// Env looks up a variable, as os.Getenv does. Empty means unset.
type Env func(variable string) string

// AWS loads the endpoint, region and credentials from the SDK's usual places.
func AWS(ctx context.Context) (aws.Config, error) {
	cloud, err := awsconfig.LoadDefaultConfig(ctx)
	if err == nil && cloud.Region == "" {
		err = errors.New("AWS_REGION is not set; set it to the region of the table")
	}
	return cloud, err
}

// Table is the name of the DynamoDB table.
func (env Env) Table() (string, error) {
	table := env("HEADCOUNT_TABLE")
	if !regexp.MustCompile(`^[\w.-]{3,}$`).MatchString(table) {
		return "", fmt.Errorf("HEADCOUNT_TABLE must be the name of a DynamoDB table, and is %q", table)
	}
	return table, nil
}

// PollsOnly says that the deployment has no cache, and so no counters.
func (env Env) PollsOnly() (bool, error) { return env.flag("HEADCOUNT_POLLS_ONLY") }

// Access is who may call.
type Access struct {
	// APIKeys and VoterSecrets hold the current value, then any previous one.
	APIKeys, VoterSecrets []string
	// AllowedOrigins may hold "*".
	AllowedOrigins []string
	Proxies        Proxies
}

// Proxies is those whose X-Forwarded-For is believed: the nearest Hops, or those within Ranges.
type Proxies struct {
	Hops   int
	Ranges []net.IPNet
}

// Access reads the keys, the CORS origins and the trusted proxies.
func (env Env) Access() (Access, error) {
	// A header cannot carry the line break that a key from a file ends in.
	trimmed := Env(func(variable string) string { return strings.TrimSpace(env(variable)) })
	keys, keysErr := trimmed.secrets("HEADCOUNT_API_KEY")
	if strings.ContainsFunc(strings.Join(keys, ""), unicode.IsControl) {
		keysErr = errors.New("HEADCOUNT_API_KEY and HEADCOUNT_API_KEY_PREVIOUS must each be one line of text")
	}
	// A signer may have the same line break in its copy of the secret, or not, so both spellings verify.
	secrets, secretsErr := env.secrets("HEADCOUNT_VOTER_SECRET")
	for _, secret := range secrets {
		if bare := strings.TrimSpace(secret); bare != secret && len(bare) >= MinSecretBytes {
			secrets = append(secrets, bare)
		}
	}
	origins, originsErr := env.origins("HEADCOUNT_ALLOWED_ORIGINS")
	proxies, proxiesErr := env.proxies("HEADCOUNT_TRUSTED_PROXIES")
	access := Access{APIKeys: keys, VoterSecrets: secrets, AllowedOrigins: origins, Proxies: proxies}
	return access, errors.Join(keysErr, secretsErr, originsErr, proxiesErr)
}

func (env Env) proxies(variable string) (Proxies, error) {
	if hops, err := strconv.Atoi(strings.TrimSpace(env(variable))); err == nil && hops >= 0 {
		return Proxies{Hops: hops}, nil
	}
	ranges, err := realclientip.AddressesAndRangesToIPNets(env.list(variable)...)
	if err != nil {
		return Proxies{}, fmt.Errorf("%s must list ranges such as 10.0.0.0/8, or be a number of hops, and is %q",
			variable, env(variable))
	}
	return Proxies{Ranges: ranges}, nil
}

// Cache is where Redis is.
type Cache struct {
	URL     string
	Cluster bool
	// Name is an ElastiCache cache, and User its IAM user.
	Name, User string
}

// Cache reads the settings of Redis.
func (env Env) Cache() (Cache, error) {
	cluster, err := env.flag("HEADCOUNT_REDIS_CLUSTER")
	cache := Cache{
		URL: env("HEADCOUNT_REDIS_URL"), Cluster: cluster,
		Name: env("HEADCOUNT_CACHE_NAME"), User: env("HEADCOUNT_CACHE_USER"),
	}
	switch {
	case cache.URL == "" && cache.Name == "":
		err = errors.New("HEADCOUNT_REDIS_URL is not set; set it or HEADCOUNT_CACHE_NAME, " +
			"or set HEADCOUNT_POLLS_ONLY=true to run without counters")
	case cache.User != "" && cache.Name == "":
		err = errors.New("HEADCOUNT_CACHE_USER needs HEADCOUNT_CACHE_NAME, which the IAM token is signed for")
	}
	return cache, err
}

func (env Env) flag(variable string) (bool, error) {
	on, err := strconv.ParseBool(cmp.Or(env(variable), "false"))
	if err != nil {
		return false, fmt.Errorf("%s must be true or false, and is %q", variable, env(variable))
	}
	return on, nil
}

func (env Env) list(variable string) []string {
	return strings.Fields(strings.ReplaceAll(env(variable), ",", " "))
}

func (env Env) secrets(variable string) ([]string, error) {
	var secrets []string
	for i, variable := range []string{variable, variable + "_PREVIOUS"} {
		switch secret := env(variable); {
		case len(secret) >= MinSecretBytes:
			secrets = append(secrets, secret)
		case secret != "" || i == 0:
			return nil, fmt.Errorf("%s must be at least %d bytes long, and is %d; make one with `openssl rand -hex 32`",
				variable, MinSecretBytes, len(secret))
		}
	}
	return secrets, nil
}

// origins spells each origin as a browser sends it.
func (env Env) origins(variable string) ([]string, error) {
	origins := env.list(variable)
	for i, given := range origins {
		origin := strings.ToLower(strings.TrimSuffix(given, "/"))
		u, err := url.Parse(origin)
		valid := err == nil && u.Host != "" && origin == u.Scheme+"://"+u.Host && !strings.Contains(u.Host, "*")
		if !valid && origin != "*" {
			return nil, fmt.Errorf("%s must list origins such as https://example.com, or be *, and holds %q",
				variable, given)
		}
		origins[i] = strings.TrimSuffix(origin, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	}
	return origins, nil
}
