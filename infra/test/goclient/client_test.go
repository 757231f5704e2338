package client_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	client "headcount/infra/clients/go"
	"headcount/infra/test/testbed"
	"headcount/shared/counter"
)

func dial(t *testing.T, address, key string, retryFor time.Duration) (*client.Client, error) {
	parsed, err := client.ParseURL(address)
	testbed.Must(t, err)
	c, err := client.Dial(t.Context(), client.Config{URL: parsed, APIKey: key, RetryFor: retryFor})
	if err == nil {
		t.Cleanup(c.Close)
	}
	return c, err
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// blogBehind reaches the group "blog" through a gateway, which handles all but the status.
func blogBehind(t *testing.T, s *testbed.Stack, retryFor time.Duration, gateway http.HandlerFunc) client.Group {
	c, err := dial(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/status" {
			s.Apps[0].Server.ServeHTTP(w, r)
		} else {
			gateway(w, r)
		}
	}), testbed.APIKey, retryFor)
	testbed.Must(t, err)
	blog, err := c.Group("blog")
	testbed.Must(t, err)
	return blog
}

func TestAVisitCountsOnceThroughLostRepliesAndThrottling(t *testing.T) {
	s := testbed.New(t)
	var sends atomic.Int32
	blog := blogBehind(t, s, time.Minute, func(w http.ResponseWriter, r *http.Request) {
		switch sends.Add(1) {
		case 1:
			s.Apps[0].Server.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		case 2:
			http.Error(w, `{"message":"Too Many Requests"}`, http.StatusTooManyRequests)
		case 3:
			s.Apps[1].Server.ServeHTTP(httptest.NewRecorder(), r)
			http.Error(w, `{"message":"Gateway Timeout"}`, http.StatusGatewayTimeout)
		default:
			s.Apps[0].Server.ServeHTTP(w, r)
		}
	})
	reply, err := blog.Visit(t.Context(), "/a", counter.PC)
	testbed.Must(t, err)
	testbed.Equal(t, "total", reply.Body.Total, 1)
	testbed.Equal(t, "repeats", reply.Repeats, 3)
}

func TestARefusalIsNotRepeated(t *testing.T) {
	s := testbed.New(t)
	reply, err := blogBehind(t, s, time.Minute, s.Apps[0].Server.ServeHTTP).Visit(t.Context(), "a\nb", counter.PC)
	testbed.Equal(t, "code", client.Code(err), "invalid_request")
	testbed.Equal(t, "repeats", reply.Repeats, 0)
}

func TestAFailingStoreIsGivenUpOnWithTheIDOfItsLogLine(t *testing.T) {
	s := testbed.New(t)
	blog := blogBehind(t, s, time.Nanosecond, s.Apps[0].Server.ServeHTTP)
	s.Redis.Wire.Set(testbed.Down)
	_, err := blog.Visit(t.Context(), "/a", counter.PC)
	testbed.Contains(t, fmt.Sprint(err), "a store is failing", "request_id ")
}

func TestAWrongAddressOrKeyIsNamed(t *testing.T) {
	s := testbed.NewPolls(t)
	var followed atomic.Bool
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { followed.Store(true) })
	answering := func(status int, body string) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", elsewhere)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		})
	}
	for _, c := range []struct{ what, url, key, want string }{
		{"a wrong key", s.URLs[0], "wrong", "refused the API key"},
		{"a voter's token", s.URLs[0], s.Token("v", "*"), "refused the API key"},
		{"a path too many", s.URLs[0] + "/console", testbed.APIKey, "it has no status at /v1/status"},
		{"TLS to a plain port", strings.Replace(s.URLs[0], "http", "https", 1), testbed.APIKey, "cannot reach"},
		{"a port that hangs up", serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
			testbed.APIKey, "cannot reach"},
		{"a web site", answering(http.StatusOK, "<html>\x1b[2J"), testbed.APIKey, "does not answer as Headcount does"},
		{"another API", answering(http.StatusOK, "{}"), testbed.APIKey, "does not answer as Headcount does"},
		{"another gateway", answering(http.StatusForbidden, `{"message":"\u001b[2J"}`), testbed.APIKey,
			"it answered 403 Forbidden"},
		{"a redirect", answering(http.StatusTemporaryRedirect, ""), testbed.APIKey, "it redirects to"},
	} {
		t.Run(c.what, func(t *testing.T) {
			_, err := dial(t, c.url, c.key, time.Minute)
			testbed.Contains(t, fmt.Sprint(err), c.url, c.want)
			testbed.Lacks(t, fmt.Sprint(err), "\x1b", c.key)
		})
	}
	testbed.Equal(t, "the redirect was followed", followed.Load(), false)
}

func TestAMalformedURLIsRefusedWithoutBeingQuoted(t *testing.T) {
	for _, address := range []string{
		"", "counts.example", "localhost:8080", "ftp://counts.example", "http://", "https://u:secret@counts.example",
		"http://127.0.0.1/console#key=secret",
	} {
		_, err := client.ParseURL(address)
		testbed.Contains(t, fmt.Sprint(err), "the URL must look like")
		testbed.Lacks(t, fmt.Sprint(err), "secret")
	}
}

func TestManyLongKeysAreReadInRequestsThatAGatewayTakes(t *testing.T) {
	s := testbed.New(t)
	blog := blogBehind(t, s, 0, func(w http.ResponseWriter, r *http.Request) {
		if len(r.RequestURI) > 10_000 {
			w.WriteHeader(http.StatusRequestURITooLong)
			return
		}
		s.Apps[0].Server.ServeHTTP(w, r)
	})
	var keys, read []string
	for i := range 150 {
		keys = append(keys, fmt.Sprint(i, strings.Repeat("글", i/120*160)))
	}
	counts, err := blog.Read(t.Context(), keys...)
	testbed.Must(t, err)
	for _, count := range counts {
		read = append(read, count.Key)
	}
	testbed.Equal(t, "keys", read, keys)
}

func TestAnyNumberOfVotersAreInvitedInOrder(t *testing.T) {
	s := testbed.NewPolls(t)
	s.Backend("PUT /v1/polls/p", `{"title":"T","capacity":1}`).Want("201")
	c, err := dial(t, s.URLs[0]+"/", testbed.APIKey, 0)
	testbed.Must(t, err)
	p, err := c.Poll("p")
	testbed.Must(t, err)
	var voters, invited []string
	for i := range 1300 {
		// In JSON each < takes six bytes, so the last voters alone overfill a body.
		voters = append(voters, fmt.Sprint(i, strings.Repeat("<", i/1100*250)))
	}
	links, err := client.Collect(p.Invite(t.Context(), voters, time.Now().Add(time.Hour)), 0)
	testbed.Must(t, err)
	for _, link := range links {
		invited = append(invited, link.Voter)
	}
	testbed.Equal(t, "voters", invited, voters)
	testbed.Equal(t, "link", links[0].URL, s.URLs[0]+"/p/p#token="+links[0].Token)
}
