//go:build tools

package examples

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"headcount/infra/test/testbed"
)

const (
	webhookSecret = "whsec_ZXhhbXBsZXMtd2ViaG9vay1zZWNyZXQ+Pz8/MDEyMzQ1"
	// The service is in a rotation, so each event has a signature that the examples cannot check, and then theirs.
	nextSecret = "whsec_cHJldmlvdXMtd2ViaG9vay1zZWNyZXQtMDEyMzQ1Njc4"
)

func TestEachExamplePrintsWhatItsPageShows(t *testing.T) {
	examples, bin := filepath.Join(testbed.Root(), "docs", "examples"), t.TempDir()
	testbed.Make(t, "build", "BIN="+bin)
	page, err := os.ReadFile(filepath.Join(examples, "README.md"))
	testbed.Must(t, err)
	_, shown, _ := strings.Cut(string(page), "```text\n")
	shown, _, _ = strings.Cut(shown, "```")

	for program, source := range map[string]string{"node": "node/headcount.mjs", "java": "java/Headcount.java"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			api, endpoint, home := testbed.FreeAddress(t), testbed.FreeAddress(t), t.TempDir()
			dev := exec.Command(filepath.Join(bin, "headcount"), "dev", "--listen", api)
			dev.Dir, dev.Env = home, []string{
				"HEADCOUNT_WEBHOOK_URL=" + alterEventsFirst(t, endpoint),
				"HEADCOUNT_WEBHOOK_SECRET=" + nextSecret, "HEADCOUNT_WEBHOOK_SECRET_PREVIOUS=" + webhookSecret,
			}
			testbed.Start(t, dev)
			testbed.Eventually(t, "dev to listen", func() bool {
				connection, err := net.Dial("tcp", api)
				return err == nil && connection.Close() == nil
			})
			kept := func(file string) string {
				text, err := os.ReadFile(filepath.Join(home, ".headcount", file))
				testbed.Must(t, err)
				return strings.TrimSpace(string(text))
			}

			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
			defer cancel()
			example := exec.CommandContext(ctx, program, filepath.Join(examples, source))
			_, port, _ := net.SplitHostPort(endpoint)
			example.Env = []string{
				"HEADCOUNT_URL=" + loseTwoRepliesInThree(t, api), "WEBHOOK_PORT=" + port,
				"HEADCOUNT_API_KEY=" + kept("api-key"), "HEADCOUNT_VOTER_SECRET=" + kept("voter-secret"),
				"HEADCOUNT_WEBHOOK_SECRET=" + webhookSecret,
			}
			var complaints strings.Builder
			example.Stderr = &complaints
			printed, err := example.Output()
			if err != nil {
				t.Errorf("%v:\n%s", err, &complaints)
			}
			testbed.Equal(t, "output", string(printed), shown)
		})
	}
}

// loseTwoRepliesInThree passes every request on. It cuts the connection after the first, and answers the second as a
// gateway that timed out.
func loseTwoRepliesInThree(t *testing.T, api string) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: api})
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1) % 3 {
		case 1:
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		case 2:
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			http.Error(w, "Gateway Timeout", http.StatusGatewayTimeout)
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// alterEventsFirst passes each event on, after copies of it that the example must refuse.
func alterEventsFirst(t *testing.T, endpoint string) string {
	signer, err := standardwebhooks.NewWebhook(webhookSecret)
	testbed.Must(t, err)
	post := func(header http.Header, body []byte) int {
		request := httptest.NewRequest(http.MethodPost, "http://"+endpoint, bytes.NewReader(body))
		request.RequestURI, request.Header, request.Close = "", header, true
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return http.StatusBadGateway
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A body that was cut short fails the last post.
		old, anHourAgo := r.Header.Clone(), time.Now().Add(-time.Hour)
		signature, _ := signer.Sign(old.Get("webhook-id"), anHourAgo, body) // Signing has no way to fail.
		old.Set("webhook-timestamp", fmt.Sprint(anHourAgo.Unix()))
		old.Set("webhook-signature", signature)
		for what, status := range map[string]int{
			"a changed event":   post(r.Header, append(bytes.Clone(body), ' ')),
			"an old event":      post(old, body),
			"an unsigned event": post(http.Header{}, body),
		} {
			testbed.Equal(t, "answer to "+what, status, http.StatusUnauthorized)
		}
		w.WriteHeader(post(r.Header, body))
	}))
	t.Cleanup(server.Close)
	return server.URL
}
