package goclient

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"headcount/client"
	"headcount/infra/test/testbed"
)

type schema struct {
	Ref        string `json:"$ref"`
	Type       any
	Format     string
	Enum       []string
	Items      *schema
	Properties map[string]schema
}

func schemas(t *testing.T) map[string]schema {
	file, err := os.ReadFile(filepath.Join(testbed.Root(), "docs", "openapi.json"))
	testbed.Must(t, err)
	var document struct {
		Components struct{ Schemas map[string]schema }
	}
	testbed.Must(t, json.Unmarshal(file, &document))
	return document.Components.Schemas
}

// flatten notes the JSON type of every value under a schema, by its path.
func (s schema) flatten(all map[string]schema, at string, into map[string]string) {
	if s.Ref != "" {
		s = all[path.Base(s.Ref)]
	}
	kind, _ := s.Type.(string)
	if nullable, ok := s.Type.([]any); ok {
		kind = nullable[0].(string)
	}
	if into[at] = kind; s.Format == "date-time" {
		into[at] = "time"
	}
	if s.Items != nil {
		s.Items.flatten(all, at+"[]", into)
	}
	for name, property := range s.Properties {
		property.flatten(all, at+"."+name, into)
	}
}

// flattenType does the same for a Go type, as encoding/json would write it.
func flattenType(t reflect.Type, at string, into map[string]string) {
	switch {
	case t.Kind() == reflect.Pointer:
		flattenType(t.Elem(), at, into)
	case t.ConvertibleTo(reflect.TypeFor[time.Time]()):
		into[at] = "time"
	case t == reflect.TypeFor[client.Code]():
		into[at] = "string"
	case t.Kind() == reflect.Slice:
		into[at] = "array"
		flattenType(t.Elem(), at+"[]", into)
	case t.Kind() == reflect.Struct:
		into[at] = "object"
		for _, field := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !field.Anonymous && name != "-" {
				flattenType(field.Type, at+"."+name, into)
			}
		}
	default:
		into[at] = map[reflect.Kind]string{
			reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer",
		}[t.Kind()]
	}
}

func TestTheTypesHaveExactlyTheFieldsOfTheOpenAPIDocument(t *testing.T) {
	all := schemas(t)
	// An event's id comes in a header, and the document leaves open what a given-up event's data is.
	all["Event"].Properties["id"] = schema{Type: "string"}
	all["GivenUpEvent"].Properties["data"] = all["Event"].Properties["data"]
	for name, value := range map[string]any{
		"Ballot": client.Ballot{}, "BallotRequest": client.Cast{}, "BestTime": client.BestTime{},
		"Counter": client.Count{}, "CounterBase": client.Base{}, "CounterChanges": client.Changes{},
		"CounterGroup": client.GroupInfo{}, "CreatedKey": client.CreatedKey{}, "Event": client.Event{},
		"GivenUpEvent": client.GivenUpEvent{}, "GroupTotals": client.Totals{}, "KeyRequest": client.KeyRequest{},
		"ListedCounter": client.Entry{}, "Poll": client.View{}, "PollChanges": client.Patch{},
		"PollDefinition": client.Definition{}, "Problem": client.Problem{}, "ScopedKey": client.Key{},
		"UploadedCode": client.UploadedCode{}, "VisitDay": client.Day{}, "VisitResult": client.Visited{},
		"VoterAttempt": client.Attempt{},
	} {
		got, want := map[string]string{}, map[string]string{}
		flattenType(reflect.TypeOf(value), name, got)
		all[name].flatten(all, name, want)
		testbed.Equal(t, name, got, want)
	}
}

// constants gives the values of the client's constants of one type, in order.
func constants(t *testing.T, typeName string) []string {
	files, err := filepath.Glob(filepath.Join(testbed.Root(), "infra", "clients", "go", "*.go"))
	testbed.Must(t, err)
	found := map[string]bool{}
	for _, file := range files {
		source, err := os.ReadFile(file)
		testbed.Must(t, err)
		for _, match := range regexp.MustCompile(` `+typeName+` += "(.*)"`).FindAllSubmatch(source, -1) {
			found[string(match[1])] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

func TestTheConstantsAreThoseOfTheOpenAPIDocument(t *testing.T) {
	all := schemas(t)
	enum := func(name, property string) []string {
		return slices.Sorted(slices.Values(all[name].Properties[property].Enum))
	}
	testbed.Equal(t, "statuses", constants(t, "Status"), enum("Poll", "status"))
	testbed.Equal(t, "when_full", constants(t, "WhenFull"), enum("Poll", "when_full"))
	testbed.Equal(t, "devices", constants(t, "Device"), enum("VisitBatchEntry", "device"))
	testbed.Equal(t, "event types", constants(t, "EventType"), enum("Event", "type"))

	documented := slices.Concat(enum("Problem", "code"), enum("Ballot", "state"))
	own := slices.DeleteFunc(constants(t, "Outcome"), func(o string) bool { return slices.Contains(documented, o) })
	testbed.Equal(t, "outcomes that are the client's own", own, []string{"counted", "not_counted", "ok", "unknown"})
}

func TestTheClientBringsFourModulesAndNothingOfTheServer(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "headcount/client")
	modules, err := list.Output()
	testbed.Must(t, err)
	testbed.Equal(t, "modules", slices.Compact(slices.Sorted(strings.FieldsSeq(string(modules)))), []string{
		"github.com/cenkalti/backoff/v5", "github.com/golang-jwt/jwt/v5",
		"github.com/standard-webhooks/standard-webhooks/libraries", "golang.org/x/text", "headcount/client",
	})
}
