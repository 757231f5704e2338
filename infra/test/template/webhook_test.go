package template_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"headcount/infra/test/template"
	"headcount/infra/test/testbed"
	"headcount/shared/poll/outboxtable"
)

// withWebhook starts a stack whose endpoint counts the events that it hears. It refuses those of the voter "unlucky".
func withWebhook(t *testing.T) (*testbed.Stack, *atomic.Int64) {
	var heard atomic.Int64
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		heard.Add(1)
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"unlucky"`) {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	t.Cleanup(endpoint.Close)
	return testbed.New(t, testbed.Settings{
		"HEADCOUNT_WEBHOOK_URL":    endpoint.URL,
		"HEADCOUNT_WEBHOOK_SECRET": "whsec_" + template.SecretValue("WebhookSecret", template.OldVersion),
	}), &heard
}

// streamOf is what the table's stream, through the template's filter, would say of the events that are now pending.
func streamOf(s *testbed.Stack) []byte {
	var records []string
	for _, item := range s.Items() {
		if key := item.Key(); strings.HasPrefix(key.PK, outboxtable.New.Prefix) {
			records = append(records, fmt.Sprintf(
				`{"eventName":"INSERT","eventSource":"aws:dynamodb","dynamodb":{"Keys":{"pk":{"S":%q},"sk":{"S":%q}}}}`,
				key.PK, key.SK))
		}
	}
	return []byte(`{"Records":[` + strings.Join(records, ",") + `]}`)
}
