package e2e_test

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"headcount/infra/test/testbed"
)

var update = flag.Bool("update", false, "write docs/openapi.json")

func TestTheOpenAPIDocumentIsCurrent(t *testing.T) {
	t.Parallel()
	served := testbed.New(t).Do("GET /openapi.json", "").Want("200").Body + "\n"
	path := filepath.Join(testbed.Root(), "docs", "openapi.json")
	if *update {
		testbed.Must(t, os.WriteFile(path, []byte(served), 0o644))
	}
	committed, err := os.ReadFile(path)
	testbed.Must(t, err)
	if string(committed) != served {
		t.Error("docs/openapi.json differs from the routes; run make openapi")
	}
}

type schema struct {
	Ref         string `json:"$ref"`
	Items       *schema
	Enum        []any
	Description string
	Properties  map[string]*schema
}

type operation struct {
	Parameters  []struct{ Name, Description string }
	RequestBody *struct {
		Content map[string]struct{ Schema *schema }
	}
}

type document struct {
	Paths, Webhooks map[string]map[string]operation
	Components      struct{ Schemas map[string]*schema }
}

func readDocument(s *testbed.Stack) document {
	return testbed.Decode[document](s.Do("GET /openapi.json", ""))
}

func (d document) enum(schema, property string) (values []string) {
	for _, value := range d.Components.Schemas[schema].Properties[property].Enum {
		values = append(values, value.(string))
	}
	slices.Sort(values)
	return values
}

// The document is the API's reference.
func TestTheDocumentDescribesEveryParameterAndField(t *testing.T) {
	t.Parallel()
	d := readDocument(testbed.New(t))
	for route, methods := range d.Paths {
		for method, op := range methods {
			for _, parameter := range op.Parameters {
				if parameter.Description == "" {
					t.Errorf("%s of %s %s needs a doc tag", parameter.Name, method, route)
				}
			}
		}
	}
	for name, s := range d.Components.Schemas {
		for field, property := range s.Properties {
			if property.Description == "" {
				t.Errorf("%s of %s needs a doc tag", field, name)
			}
		}
	}
}

// inSource lists the string literals of the service for which pick gives a node.
func inSource(t *testing.T, form string, pick func(ast.Node) ast.Node) []string {
	found, literal := map[string]bool{}, regexp.MustCompile(`^"`+form+`"$`)
	root := filepath.Join(testbed.Root(), "shared")
	testbed.Must(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		testbed.Must(t, err)
		for node := range ast.Preorder(file) {
			if text, ok := pick(node).(*ast.BasicLit); ok && literal.MatchString(text.Value) {
				found[strings.Trim(text.Value, `"`)] = true
			}
		}
		return nil
	}))
	return slices.Sorted(maps.Keys(found))
}

func TestTheDocumentListsJustTheErrorCodesOfTheSource(t *testing.T) {
	t.Parallel()
	// A code is a refusal's Code, the value of an HTTP status, or the first argument of a function that makes refusals.
	codes := inSource(t, `[a-z_]+`, func(node ast.Node) ast.Node {
		switch node := node.(type) {
		case *ast.KeyValueExpr:
			if key, ok := node.Key.(*ast.Ident); ok && key.Name == "Code" {
				return node.Value
			}
			if key, ok := node.Key.(*ast.SelectorExpr); ok && strings.HasPrefix(key.Sel.Name, "Status") {
				return node.Value
			}
		case *ast.CallExpr:
			if maker, ok := node.Fun.(*ast.Ident); ok && (maker.Name == "conflict" || maker.Name == "missing") {
				return node.Args[0]
			}
		}
		return nil
	})
	testbed.Equal(t, "error codes", readDocument(testbed.New(t)).enum("Problem", "code"), codes)
}

func TestTheDocumentDescribesJustTheEventsOfTheSource(t *testing.T) {
	t.Parallel()
	events := inSource(t, `ballot\.[a-z]+`, func(node ast.Node) ast.Node { return node })
	d := readDocument(testbed.NewPolls(t))
	testbed.Equal(t, "webhooks", slices.Sorted(maps.Keys(d.Webhooks)), events)
	testbed.Equal(t, "types", d.enum("Event", "type"), events)
}
