package template

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"headcount/infra/test/testbed"
)

const (
	vpc, subnets   = "vpc-0123abcd", "subnet-0123abcd,subnet-4567abcd"
	cacheURLSecret = "cache-url"
	webhookURL     = "https://shop.example/hooks/headcount?from=polls"
)

// Options is the ways to deploy, by name.
var Options = map[string]map[string]string{
	"default":    {},
	"polls only": {"PollsOnly": "true"},
	"custom domain": {
		"DomainName": "counts.example.com", "HostedZoneId": "Z0123456789ABCDEFGHIJ", "AlarmEmail": "ops@example.com",
		"CertificateArn": "arn:aws:acm:us-east-1:123456789012:certificate/51af3dc0-da77-11e4-872e-1234567db123",
		"PublicGroups":   "blog,docs", "AllowedOrigins": "https://example.com,http://localhost:3000",
		"TimeZone": "Asia/Seoul",
	},
	"existing VPC and table": {"VpcId": vpc, "SubnetIds": subnets, "TableName": "restored"},
	"cache by URL": {
		"VpcId": vpc, "SubnetIds": subnets, "CacheUrl": "rediss://shared.example:6379", "CacheCluster": "false",
		"CacheName": "shared", "CacheUser": "counter", "CacheSecurityGroupId": "sg-0123abcd",
	},
	"cache by secret": {"VpcId": vpc, "SubnetIds": subnets, "CacheUrlSecret": cacheURLSecret},
	"webhook": {"WebhookUrl": webhookURL, "WebhookSecretVersion": NewVersion,
		"WebhookSecretPreviousVersion": OldVersion},
	"webhook, polls only, existing table": {"WebhookUrl": webhookURL, "PollsOnly": "true", "TableName": "restored"},

	"no waking": {"WakeInstances": "0"},
	"peak": {
		"TableWarmReads": "40000", "TableWarmWrites": "20000", "IndexWarmWrites": "5000",
		"CacheMinEcpu": "60000", "CacheMaxGigabytes": "20", "IdleFlushSeconds": "30",
		"RateLimit": "20000", "BurstLimit": "5000", "ReadRateLimit": "3000", "WakeInstances": "1000",
		"TrustedProxies": "1", "StrictOrigins": "true", "VisitorsPerDay": "5000000", "ColdReadsPerMinute": "100000",
	},
	"cache by name": {"VpcId": vpc, "SubnetIds": subnets, "CacheName": "shared"},
	"rotation": {
		"ApiKeyVersion": NewVersion, "ApiKeyPreviousVersion": OldVersion,
		"VoterSecretVersion": NewVersion, "VoterSecretPreviousVersion": OldVersion,
	},
}

// Two version ids of a secret.
const (
	OldVersion = "00000000-0000-0000-0000-000000000001"
	NewVersion = "00000000-0000-0000-0000-000000000002"
)

// Function is the properties of a function, with the globals merged in.
type Function struct {
	Runtime       string   `yaml:"Runtime"`
	Architectures []string `yaml:"Architectures"`
	Timeout       int      `yaml:"Timeout"`
	MemorySize    int      `yaml:"MemorySize"`
	Environment   struct {
		Variables map[string]string `yaml:"Variables"`
	} `yaml:"Environment"`
	VpcConfig struct {
		SubnetIDs []string `yaml:"SubnetIds"`
	} `yaml:"VpcConfig"`
	LoggingConfig map[string]string `yaml:"LoggingConfig"`
	// Policies holds documents, and the ids of managed policies.
	Policies []yaml.Node `yaml:"Policies"`
	Events   map[string]struct {
		Type       string `yaml:"Type"`
		Properties struct {
			Method             string `yaml:"Method"`
			Path               string `yaml:"Path"`
			ScheduleExpression string `yaml:"ScheduleExpression"`
			Input              string `yaml:"Input"`
		} `yaml:"Properties"`
	} `yaml:"Events"`
}

// Deployment is template.yaml under one set of parameters.
type Deployment struct {
	*Template
	Functions map[string]Function
	API       API

	gateway *http.ServeMux
	// routes gives the route behind each of the gateway's patterns.
	routes map[string]Route
}

// Route is one of the gateway's routes.
type Route struct {
	// Key is the gateway's name for it, such as "ANY /embed.js".
	Key, Function string
	Throttle      Throttle
}

// Throttle is a route's token bucket: so many requests a second, and so many at once.
type Throttle struct {
	Rate  int `yaml:"ThrottlingRateLimit"`
	Burst int `yaml:"ThrottlingBurstLimit"`
}

// API is the properties of the gateway.
type API struct {
	DefaultRouteSettings Throttle            `yaml:"DefaultRouteSettings"`
	RouteSettings        map[string]Throttle `yaml:"RouteSettings"`
}

// RootTemplate is the path of template.yaml.
func RootTemplate() string { return filepath.Join(testbed.Root(), "template.yaml") }

// Deploy resolves template.yaml, which must accept the parameters.
func Deploy(t testing.TB, parameters map[string]string) *Deployment {
	t.Helper()
	template, err := Resolve(RootTemplate(), parameters)
	if err != nil {
		t.Fatal(err)
	}
	d := &Deployment{
		Template: template, Functions: map[string]Function{}, gateway: http.NewServeMux(), routes: map[string]Route{},
	}
	if err := new(template.Resources["Api"].Properties).Decode(&d.API); err != nil {
		t.Fatal(err)
	}
	for id, resource := range template.Resources {
		if resource.Type != "AWS::Serverless::Function" {
			continue
		}
		var function Function
		if err := cmp.Or(template.globals.Decode(&function), resource.Properties.Decode(&function)); err != nil {
			t.Fatal(id, err)
		}
		d.Functions[id] = function
		for _, event := range function.Events {
			if event.Type == "HttpApi" {
				d.addRoute(id, event.Properties.Method, event.Properties.Path)
			}
		}
	}
	return d
}

// addRoute relies on ServeMux to prefer the most specific route, as the gateway
// does. Methods are in lower case because the gateway's GET does not cover HEAD.
func (d *Deployment) addRoute(function, method, path string) {
	key := cmp.Or(strings.TrimSpace(method+" "+path), "$default")
	path = strings.Replace(path, "+}", "...}", 1)
	pattern := cmp.Or(path, "/")
	if method != "ANY" && method != "" {
		pattern = strings.ToLower(method) + " " + path
	}
	d.gateway.Handle(pattern, http.NotFoundHandler())
	d.routes[pattern] = Route{key, function, cmp.Or(d.API.RouteSettings[key], d.API.DefaultRouteSettings)}
}

// RouteOf is the route that "METHOD /path?query" takes.
func (d *Deployment) RouteOf(request string) Route { return d.routes[d.match(request)] }

// Route names the function to which the gateway sends "METHOD /path?query".
func (d *Deployment) Route(request string) string { return d.RouteOf(request).Function }

func (d *Deployment) match(request string) (pattern string) {
	method, target, _ := strings.Cut(request, " ")
	_, pattern = d.gateway.Handler(httptest.NewRequest(strings.ToLower(method), target, nil))
	return pattern
}

var secretReference = regexp.MustCompile(`^(\w*)\{\{resolve:secretsmanager:([^:]+)(?::SecretString:::([^:]*))?\}\}$`)

// SecretValue is what one version of a generated secret holds: 48 letters and digits.
func SecretValue(logicalID, version string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(logicalID+version)))[:48]
}

// Environment is a function's variables, if it is deployed while the secrets'
// AWSCURRENT is the given version.
func (d *Deployment) Environment(function, current string) map[string]string {
	variables := maps.Clone(d.Functions[function].Environment.Variables)
	for variable, value := range variables {
		switch reference := secretReference.FindStringSubmatch(value); {
		case reference == nil:
		case reference[2] == cacheURLSecret:
			variables[variable] = "rediss://:password@shared.example:6379"
		default:
			variables[variable] = reference[1] + SecretValue(reference[2], cmp.Or(reference[3], current))
		}
	}
	return variables
}
