// Package template reads the CloudFormation templates, so that tests can hold them
// to the code.
package template

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Resource is one resource that a template makes.
type Resource struct {
	Type           string    `yaml:"Type"`
	Condition      string    `yaml:"Condition"`
	DeletionPolicy string    `yaml:"DeletionPolicy"`
	Properties     yaml.Node `yaml:"Properties"`
}

type source struct {
	Parameters map[string]struct {
		Default        *string  `yaml:"Default"`
		AllowedPattern string   `yaml:"AllowedPattern"`
		AllowedValues  []string `yaml:"AllowedValues"`
	} `yaml:"Parameters"`
	Rules map[string]struct {
		RuleCondition yaml.Node `yaml:"RuleCondition"`
		Assertions    []struct {
			Assert      yaml.Node `yaml:"Assert"`
			Description string    `yaml:"AssertDescription"`
		} `yaml:"Assertions"`
	} `yaml:"Rules"`
	Conditions map[string]yaml.Node `yaml:"Conditions"`
	Globals    map[string]yaml.Node `yaml:"Globals"`
	Resources  map[string]Resource  `yaml:"Resources"`
	Outputs    map[string]struct {
		Condition string    `yaml:"Condition"`
		Value     yaml.Node `yaml:"Value"`
	} `yaml:"Outputs"`
}

// Template is a template under one set of parameters, with its conditions and
// functions worked out. A reference to a resource reads as its logical id, and
// an attribute as "Table.Arn".
type Template struct {
	Path       string
	Parameters map[string]string
	Resources  map[string]Resource
	Outputs    map[string]string
	Nested     map[string]*Template

	source   source
	globals  *yaml.Node
	problems []error
}

var pseudoParameters = map[string]string{
	"AWS::Partition": "aws", "AWS::Region": "us-east-1", "AWS::AccountId": "123456789012",
	"AWS::URLSuffix": "amazonaws.com", "AWS::StackName": "My-Stack",
	"AWS::StackId": "arn:aws:cloudformation:us-east-1:123456789012:stack/My-Stack/51af3dc0-da77-11e4-872e-1234567db123",
}

// Resolve reads a template and those nested in it. It refuses what
// CloudFormation would: a parameter that breaks a constraint or a rule, and a
// reference to something that these parameters leave out.
func Resolve(path string, parameters map[string]string) (*Template, error) {
	t := &Template{
		Path: path, Parameters: map[string]string{}, Resources: map[string]Resource{}, Outputs: map[string]string{},
		Nested: map[string]*Template{},
	}
	text, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(text, &t.source)
	}
	if err != nil {
		return t, err
	}
	t.accept(parameters)
	t.globals = t.resolve(new(t.source.Globals["Function"]))
	for id, resource := range t.source.Resources {
		if t.holds(resource.Condition) {
			resource.Properties = *t.resolve(&resource.Properties)
			t.Resources[id] = resource
			if resource.Type == "AWS::CloudFormation::Stack" {
				t.nested(id)
			}
		}
	}
	for name, output := range t.source.Outputs {
		if t.holds(output.Condition) {
			t.Outputs[name] = t.resolve(&output.Value).Value
		}
	}
	return t, errors.Join(t.problems...)
}

func (t *Template) refuse(problem string) {
	t.problems = append(t.problems, fmt.Errorf("%s: %s", filepath.Base(t.Path), problem))
}

func (t *Template) accept(parameters map[string]string) {
	for name, value := range parameters {
		if _, declared := t.source.Parameters[name]; !declared {
			t.refuse("there is no parameter " + name)
		}
		t.Parameters[name] = value
	}
	for name, declared := range t.source.Parameters {
		if _, given := parameters[name]; !given && declared.Default == nil {
			t.refuse("parameter " + name + " has no value")
		} else if !given {
			t.Parameters[name] = *declared.Default
		}
		value := t.Parameters[name]
		if !regexp.MustCompile(declared.AllowedPattern).MatchString(value) ||
			declared.AllowedValues != nil && !slices.Contains(declared.AllowedValues, value) {
			t.refuse("parameter " + name + " may not be " + strconv.Quote(value))
		}
	}
	for _, rule := range t.source.Rules {
		for _, assertion := range rule.Assertions {
			if (rule.RuleCondition.IsZero() || t.isTrue(&rule.RuleCondition)) && !t.isTrue(&assertion.Assert) {
				t.refuse(assertion.Description)
			}
		}
	}
}

func (t *Template) holds(condition string) bool {
	return condition == "" || t.isTrue(new(t.source.Conditions[condition]))
}

func (t *Template) isTrue(n *yaml.Node) bool {
	switch n.Tag {
	case "!Condition":
		return t.holds(n.Value)
	case "!Equals":
		return t.resolve(n.Content[0]).Value == t.resolve(n.Content[1]).Value
	case "!Not":
		return !t.isTrue(n.Content[0])
	case "!Or":
		return slices.ContainsFunc(n.Content, t.isTrue)
	case "!And":
		return !slices.ContainsFunc(n.Content, func(term *yaml.Node) bool { return !t.isTrue(term) })
	}
	t.refuse(fmt.Sprintf("line %d is no condition", n.Line))
	return false
}

// resolve gives nil for AWS::NoValue.
func (t *Template) resolve(n *yaml.Node) *yaml.Node {
	switch n.Tag {
	case "!Ref", "!GetAtt":
		if n.Value == "AWS::NoValue" {
			return nil
		}
		return scalar(t.lookUp(n.Value))
	case "!If":
		if t.holds(n.Content[0].Value) {
			return t.resolve(n.Content[1])
		}
		return t.resolve(n.Content[2])
	case "!Sub":
		return scalar(t.substitute(n))
	case "!Join":
		var parts []string
		for _, part := range t.resolve(n.Content[1]).Content {
			parts = append(parts, part.Value)
		}
		return scalar(strings.Join(parts, n.Content[0].Value))
	case "!Split":
		return list(strings.Split(t.resolve(n.Content[1]).Value, n.Content[0].Value)...)
	case "!Select":
		i, _ := strconv.Atoi(n.Content[0].Value)
		return t.resolve(n.Content[1]).Content[i]
	case "!GetAZs":
		return list("us-east-1a", "us-east-1b")
	}
	resolved := *n
	resolved.Content = nil
	for _, child := range n.Content {
		if value := t.resolve(child); value != nil {
			resolved.Content = append(resolved.Content, value)
		} else if n.Kind == yaml.MappingNode {
			resolved.Content = resolved.Content[:len(resolved.Content)-1] // The key goes too.
		}
	}
	return &resolved
}

var placeholder = regexp.MustCompile(`\$\{[^}]+\}`)

func (t *Template) substitute(n *yaml.Node) string {
	text, own := n.Value, map[string]string{}
	if n.Kind == yaml.SequenceNode {
		text = n.Content[0].Value
		t.problems = append(t.problems, t.resolve(n.Content[1]).Decode(&own))
	}
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		name := match[2 : len(match)-1]
		if value, ok := own[name]; ok {
			return value
		}
		return t.lookUp(name)
	})
}

// idPrefixes is for the ids whose form the linter checks in a nested template.
var idPrefixes = map[string]string{"AWS::EC2::Subnet": "subnet", "AWS::EC2::SecurityGroup": "sg"}

func (t *Template) lookUp(name string) string {
	for _, values := range []map[string]string{t.Parameters, pseudoParameters} {
		if value, ok := values[name]; ok {
			return value
		}
	}
	id, attribute, _ := strings.Cut(name, ".")
	resource, declared := t.source.Resources[id]
	if !declared || !t.holds(resource.Condition) {
		t.refuse(name + " names a resource that is not made")
		return ""
	}
	if output, ok := strings.CutPrefix(attribute, "Outputs."); ok {
		value, given := t.nested(id).Outputs[output]
		if !given {
			t.refuse(name + " names an output that is not given")
		}
		return value
	}
	if prefix := idPrefixes[resource.Type]; prefix != "" {
		return fmt.Sprintf("%s-%08x", prefix, crc32.ChecksumIEEE([]byte(id)))
	}
	return name
}

func (t *Template) nested(id string) *Template {
	if t.Nested[id] == nil {
		var call struct {
			TemplateURL string            `yaml:"TemplateURL"`
			Parameters  map[string]string `yaml:"Parameters"`
		}
		decodeErr := t.resolve(new(t.source.Resources[id].Properties)).Decode(&call)
		child, err := Resolve(filepath.Join(filepath.Dir(t.Path), call.TemplateURL), call.Parameters)
		t.Nested[id], t.problems = child, append(t.problems, decodeErr, err)
	}
	return t.Nested[id]
}

// scalar is a parameter's value. As in CloudFormation, digits serve as a number and as text.
func scalar(text string) *yaml.Node {
	if _, err := strconv.Atoi(text); err == nil {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: text}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func list(items ...string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.SequenceNode}
	for _, item := range items {
		n.Content = append(n.Content, scalar(item))
	}
	return n
}
