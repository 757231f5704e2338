package web

import (
	"cmp"
	"encoding/json"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"headcount/shared/web/auth"
)

// Tag is a heading in the OpenAPI document.
type Tag string

// The tags.
const (
	Counters   Tag = "Counters"
	Polls      Tag = "Polls"
	Events     Tag = "Events"
	Keys       Tag = "Keys"
	Deployment Tag = "Deployment"
)

var (
	tags = []*huma.Tag{
		{Name: string(Counters), Description: "Count visits, and read counts, history and rankings."},
		{Name: string(Polls), Description: "Create polls, and cast, confirm and list their ballots."},
		{Name: string(Events), Description: "What the webhook is sent, and what it never took."},
		{Name: string(Keys), Description: "API keys with limited permissions."},
		{Name: string(Deployment), Description: "The health and the upkeep of the service itself."},
	}
	tagOf = map[auth.Resource]Tag{auth.Group: Counters, auth.Poll: Polls, auth.Deployment: Deployment}
)

const (
	apiKeyScheme = "apiKey"
	voterScheme  = "voterToken"
)

func security(a auth.Action) []map[string][]string {
	security := []map[string][]string{{apiKeyScheme: {}}}
	if a.Voters {
		security = append(security, map[string][]string{voterScheme: {}})
	}
	if a.Public {
		security = append(security, map[string][]string{})
	}
	return security
}

// callers says in words who may do an action, since a bearer scheme cannot list scopes.
func callers(a auth.Action) string {
	switch {
	case a.AnyKey && a.Public:
		return "Callers: anyone."
	case a.AnyKey:
		return "Callers: any key."
	}
	text := "Callers: the main key"
	for i, scope := range a.Scopes {
		if i == 0 {
			text += "; a key with " + string(scope)
		} else {
			text += " or " + string(scope)
		}
	}
	if a.Voters {
		text += "; a voter token for the poll"
	}
	if a.Public {
		text += "; anyone, if it is open to the public"
	}
	return text + "."
}

// idOf describes the path's {group} or {id}.
var idOf = map[auth.Resource]string{auth.Group: "The group's id: " + idRule, auth.Poll: "The poll's id: " + idRule}

const idRule = "1 to 64 of A-Z a-z 0-9 _ . -, starting with a letter or a digit."

// document adds what huma cannot see in the types of a request and its reply.
func (route Route) document(op *huma.Operation) {
	for _, param := range op.Parameters {
		if param.In == "path" {
			param.Description = cmp.Or(param.Description, idOf[route.Action.Resource])
		}
	}
	ok := op.Responses["200"]
	if route.Creates {
		op.Responses["201"] = &huma.Response{Description: "Created", Content: ok.Content}
	}
	if route.Queues {
		op.Responses["202"] = &huma.Response{Description: "Accepted", Content: ok.Content}
	}
	if route.Conditional {
		op.Responses["304"] = &huma.Response{Description: "Not Modified", Headers: ok.Headers}
		op.Parameters = append(op.Parameters, &huma.Param{
			Name: "If-None-Match", In: "header", Schema: &huma.Schema{Type: huma.TypeString},
			Description: "The ETag of the reply that the caller has.",
		})
	}
}

// OpenAPI describes the routes that have been added.
func (s *Server) OpenAPI() ([]byte, error) { return json.MarshalIndent(s.api.OpenAPI(), "", "  ") }

// NameSchema gives T a name in the OpenAPI document, where its Go name would mean little without its package. Call it
// before adding a route that uses T.
func NameSchema[T any](s *Server, name string) { s.schemaNames[reflect.TypeFor[T]()] = name }

func (s *Server) schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return cmp.Or(s.schemaNames[t], huma.DefaultSchemaNamer(t, hint))
}

// DescribeErrorCodes lists the values that a Problem's code can have.
func (s *Server) DescribeErrorCodes(codes []string) {
	code := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Problem](), false, "").Properties["code"]
	for _, value := range codes {
		code.Enum = append(code.Enum, value)
	}
}

// Webhook describes a request that the service sends.
type Webhook struct {
	Name, ID, Summary string
	// Headers holds pairs of a name and a description.
	Headers [][2]string
}

// DescribeWebhook adds a request whose body is a T to the OpenAPI document.
func DescribeWebhook[T any](s *Server, hook Webhook) {
	document := s.api.OpenAPI()
	body := document.Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
	op := &huma.Operation{
		OperationID: hook.ID, Summary: hook.Summary, Tags: []string{string(Events)},
		RequestBody: &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{jsonType[0]: {Schema: body}}},
		Responses: map[string]*huma.Response{
			"2XX":     {Description: "The event is delivered."},
			"default": {Description: "It is tried again, for three days. A Retry-After is heeded."},
		},
	}
	for _, header := range hook.Headers {
		op.Parameters = append(op.Parameters, &huma.Param{
			Name: header[0], Description: header[1], In: "header", Required: true, Schema: &huma.Schema{Type: huma.TypeString},
		})
	}
	if document.Webhooks == nil {
		document.Webhooks = map[string]*huma.PathItem{}
	}
	document.Webhooks[hook.Name] = &huma.PathItem{Post: op}
}
