package template_test

import (
	"encoding/json"
	"strings"
	"testing"

	"headcount/infra/test/template"
	"headcount/infra/test/testbed"
)

// lasting is what deployed stacks depend on. A change to the logical id, the type or one of these properties would
// replace a table or a cache, or give a secret a new value. A cache is also replaced with its subnets. The values are
// those of a deployment with a webhook, and null is a property that must stay unset.
var lasting = []struct{ id, kind, properties string }{
	{"Data", "AWS::CloudFormation::Stack", `{}`},
	{"Data/Table", "AWS::DynamoDB::Table", `{"TableName": null, "LocalSecondaryIndexes": null,
		"KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}]}`},
	{"Data/Cache", "AWS::ElastiCache::ServerlessCache", `{"ServerlessCacheName": "CacheUser", "Engine": "valkey",
		"KmsKeyId": null, "SnapshotArnsToRestore": null, "SubnetIds": ["subnet-e821d004", "subnet-712881be"]}`},
	{"Data/CacheUser", "AWS::ElastiCache::User",
		`{"UserId": "headcount-1234567db123", "UserName": "headcount-1234567db123"}`},
	{"Data/CacheUsers", "AWS::ElastiCache::UserGroup", `{"UserGroupId": "CacheUser"}`},

	{"Network", "AWS::CloudFormation::Stack", `{}`},
	{"Network/Vpc", "AWS::EC2::VPC", `{"CidrBlock": "10.192.0.0/20"}`},
	{"Network/SubnetA", "AWS::EC2::Subnet",
		`{"VpcId": "Vpc", "CidrBlock": "10.192.0.0/22", "AvailabilityZone": "us-east-1a"}`},
	{"Network/SubnetB", "AWS::EC2::Subnet",
		`{"VpcId": "Vpc", "CidrBlock": "10.192.4.0/22", "AvailabilityZone": "us-east-1b"}`},

	{"ApiKey", "AWS::SecretsManager::Secret", generated},
	{"VoterSecret", "AWS::SecretsManager::Secret", generated},
	{"WebhookSecret", "AWS::SecretsManager::Secret", generated},
}

const generated = `{"Name": null, "SecretString": null,
	"GenerateSecretString": {"PasswordLength": 48, "ExcludePunctuation": true}}`

func TestAnUpdateReplacesNoTableCacheOrSecret(t *testing.T) {
	d := template.Deploy(t, template.Options["webhook"])
	for _, want := range lasting {
		resource := d.Resources[want.id]
		if stack, id, nested := strings.Cut(want.id, "/"); nested && d.Nested[stack] != nil {
			resource = d.Nested[stack].Resources[id]
		}
		if resource.Type != want.kind {
			t.Errorf("%s must stay an %s, and is %q", want.id, want.kind, resource.Type)
			continue
		}
		var pinned map[string]any
		testbed.Must(t, json.Unmarshal([]byte(want.properties), &pinned))
		all := properties[map[string]any](t, resource)
		for name, value := range pinned {
			testbed.Equal(t, want.id+": "+name, all[name], value)
		}
	}
}
