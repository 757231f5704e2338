package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"
)

const (
	// smallBody is the size up to which a body costs little, however wrong it is.
	smallBody = 512
	// maxItems bounds an array whose schema has no bound. The longest that is of use holds an appointment's 3,000 slots.
	maxItems = 4000
)

// screenBody has a large body checked as it is read. huma builds a tree of the whole body and then an error for each
// wrong element, which takes over a hundred times the body's size. The screen keeps nothing, and stops at the first.
func (s *Server) screenBody(r *http.Request, op *huma.Operation) {
	if r.ContentLength < 0 || r.ContentLength > smallBody {
		r.Body = &screenedBody{ReadCloser: r.Body, schemas: s.api.OpenAPI().Components.Schemas, op: op}
	}
}

// screenedBody fails with a Problem if it is JSON that does not fit its schema. It waits for the first Read, by which
// time huma has set the deadline for the body.
type screenedBody struct {
	io.ReadCloser
	schemas huma.Registry
	op      *huma.Operation
	passed  *bytes.Reader
}

func (b *screenedBody) Read(p []byte) (int, error) {
	if b.passed == nil {
		text, err := io.ReadAll(io.LimitReader(b.ReadCloser, b.op.MaxBodyBytes+1))
		if err == nil {
			err = b.check(text)
		}
		if err != nil {
			return 0, err
		}
		b.passed = bytes.NewReader(text)
	}
	return b.passed.Read(p)
}

func (b *screenedBody) check(text []byte) error {
	if int64(len(text)) > b.op.MaxBodyBytes {
		return tooLarge(b.op.MaxBodyBytes)
	}
	if !utf8.Valid(text) || !json.Valid(text) {
		return nil // huma refuses it before it builds anything.
	}
	s := screen{tokens: json.NewDecoder(bytes.NewReader(text)), schemas: b.schemas, path: huma.NewPathBuffer(nil, 0)}
	s.path.Push("body")
	if s.value(b.op.RequestBody.Content[jsonType[0]].Schema, false); len(s.findings.Errors) > 0 {
		return schemaProblem(http.StatusUnprocessableEntity, "", s.findings.Errors...)
	}
	return nil
}

// screen walks valid JSON beside its schema, until the first finding.
type screen struct {
	tokens   *json.Decoder
	schemas  huma.Registry
	path     *huma.PathBuffer
	findings huma.ValidateResult
}

func (s *screen) more() bool { return len(s.findings.Errors) == 0 && s.tokens.More() }

// value takes null for a property, and leaves it to huma to say whether that one may be left out.
func (s *screen) value(schema *huma.Schema, isProperty bool) {
	for schema.Ref != "" {
		schema = s.schemas.SchemaFromRef(schema.Ref)
	}
	token, err := s.tokens.Token()
	switch {
	case err != nil: // A number that no float can hold.
		s.findings.Add(s.path, nil, err.Error())
	case token == json.Delim('[') && schema.Type == huma.TypeArray:
		s.array(schema)
	case token == json.Delim('{') && schema.Type == huma.TypeObject:
		s.object(schema)
	case token == json.Delim('[') || token == json.Delim('{'):
		s.findings.Add(s.path, nil, "expected "+schema.Type)
	case token != nil || !isProperty:
		huma.Validate(s.schemas, schema, s.path, huma.ModeWriteToServer, token, &s.findings)
	}
}

func (s *screen) array(schema *huma.Schema) {
	limit := maxItems
	if schema.MaxItems != nil {
		limit = *schema.MaxItems
	}
	for i := 0; s.more(); i++ {
		if i == limit {
			s.findings.Add(s.path, nil, fmt.Sprintf(validation.MsgExpectedMaxItems, limit))
			return
		}
		s.path.PushIndex(i)
		s.value(schema.Items, false)
		s.path.Pop()
	}
	_, _ = s.tokens.Token() // The closing bracket.
}

func (s *screen) object(schema *huma.Schema) {
	for s.more() {
		token, _ := s.tokens.Token() // In valid JSON, this is a name.
		name, _ := token.(string)
		s.path.Push(name)
		if property := schema.Properties[name]; property != nil {
			s.value(property, true)
		} else {
			s.findings.Add(s.path, nil, validation.MsgUnexpectedProperty)
		}
		s.path.Pop()
	}
	_, _ = s.tokens.Token() // The closing brace.
}
