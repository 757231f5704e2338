package template_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"headcount/infra/test/template"
	"headcount/infra/test/testbed"
)

// released is version 1's template, as it was released. It is never edited.
var released = filepath.Join("testdata", "v1", "template.yaml")

// changesInPlace lists, for each type that holds data or that the cache stands on, the properties that CloudFormation's
// reference lets change without a replacement and that we have reason to change. Any other change fails the test.
var changesInPlace = map[string][]string{
	"AWS::DynamoDB::Table":              {"StreamSpecification", "WarmThroughput"},
	"AWS::ElastiCache::ServerlessCache": {"CacheUsageLimits"},
	"AWS::ElastiCache::User":            nil,
	"AWS::ElastiCache::UserGroup":       nil,
	// A change to GenerateSecretString keeps the secret, but gives it a new value.
	"AWS::SecretsManager::Secret": nil,
	"AWS::Logs::LogGroup":         nil,
	"AWS::EC2::VPC":               nil,
	"AWS::EC2::Subnet":            nil,
	"AWS::EC2::SecurityGroup":     nil,
}

// losses lists what an update from one template to the other would remove or might replace.
func losses(t *testing.T, before, after *template.Template) (lost []string) {
	for name := range before.Parameters {
		if _, kept := after.Parameters[name]; !kept {
			lost = append(lost, "parameter "+name)
		}
	}
	for name, value := range before.Outputs {
		if after.Outputs[name] != value {
			lost = append(lost, "output "+name)
		}
	}
	for id, old := range before.Resources {
		current := after.Resources[id]
		if current.Type != old.Type || current.DeletionPolicy != old.DeletionPolicy {
			lost = append(lost, "resource "+id)
			continue
		}
		if mayChange, precious := changesInPlace[old.Type]; precious {
			was, is := lasting(t, old, mayChange), lasting(t, current, mayChange)
			if !reflect.DeepEqual(was, is) {
				lost = append(lost, fmt.Sprintf("resource %s, from %v to %v", id, was, is))
			}
		}
		if nested := before.Nested[id]; nested != nil {
			lost = append(lost, losses(t, nested, after.Nested[id])...)
		}
	}
	slices.Sort(lost)
	return lost
}

// lasting is the properties of a resource that must not change.
func lasting(t *testing.T, resource template.Resource, mayChange []string) map[string]any {
	all := properties[map[string]any](t, resource)
	maps.DeleteFunc(all, func(name string, _ any) bool { return slices.Contains(mayChange, name) })
	indexes, _ := all["GlobalSecondaryIndexes"].([]any)
	for _, index := range indexes {
		delete(index.(map[string]any), "WarmThroughput")
	}
	return all
}

// An update keeps the values that are deployed, version 1's defaults among them, and may set new parameters too.
func TestAnUpdateFromVersion1RemovesNothingAndReplacesNoTableCacheOrSecret(t *testing.T) {
	defaults, err := template.Resolve(released, nil)
	testbed.Must(t, err)
	for option, parameters := range template.Options {
		known := maps.Clone(parameters)
		maps.DeleteFunc(known, func(name, _ string) bool {
			_, declared := defaults.Parameters[name]
			return !declared
		})
		before, err := template.Resolve(released, known)
		testbed.Must(t, err)
		kept := maps.Clone(before.Parameters)
		maps.Copy(kept, parameters)
		testbed.Equal(t, option, losses(t, before, template.Deploy(t, kept).Template), nil)
	}
	current := template.Deploy(t, nil).Parameters
	for name, value := range defaults.Parameters {
		testbed.Equal(t, "default of "+name, current[name], value)
	}
}

func TestTheUpdateCheckSeesIntoNestedStacks(t *testing.T) {
	before, err := template.Resolve(released, nil)
	testbed.Must(t, err)
	moved := template.Deploy(t, template.Options["existing VPC and table"]).Template
	testbed.Contains(t, fmt.Sprint(losses(t, before, moved)), "resource Table", "resource Cache, from",
		"output TableName")
}
