// Package goclient tests the Go client against the real handlers. The client is a module of its own, which must not
// depend on the server even for its tests.
package goclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"headcount/client"
	"headcount/infra/test/testbed"
)

// connect gives counting all the time that a busy machine needs, unless the test sets a budget.
func connect(t *testing.T, config client.Config) *client.Client {
	config.APIKey, config.Budget = cmp.Or(config.APIKey, testbed.APIKey), cmp.Or(config.Budget, time.Minute)
	c, err := client.New(config)
	testbed.Must(t, err)
	t.Cleanup(c.Close)
	return c
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// blogBehind reaches the group "blog" through a gateway.
func blogBehind(t *testing.T, gateway http.HandlerFunc) client.Group {
	return connect(t, client.Config{URL: serve(t, gateway)}).Group("blog")
}

func totals(t *testing.T, s *testbed.Stack, keys ...string) (totals []int64) {
	counts, err := client.Value(connect(t, client.Config{URL: s.URLs[0]}).Group("blog").Read(t.Context(), keys...))
	testbed.Must(t, err)
	for _, count := range counts {
		totals = append(totals, count.Total)
	}
	return totals
}

func TestAVisitCountsOnceThroughLostRepliesAndThrottling(t *testing.T) {
	s := testbed.New(t)
	var sends atomic.Int32
	blog := blogBehind(t, func(w http.ResponseWriter, r *http.Request) {
		switch sends.Add(1) {
		case 1:
			s.Apps[0].Server.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		case 2:
			http.Error(w, `{"message":"Too Many Requests"}`, http.StatusTooManyRequests)
		case 3:
			http.Error(w, `{"status":408,"code":"request_timeout"}`, http.StatusRequestTimeout)
		case 4:
			s.Apps[1].Server.ServeHTTP(httptest.NewRecorder(), r)
			http.Error(w, `{"message":"Gateway Timeout"}`, http.StatusGatewayTimeout)
		default:
			s.Apps[0].Server.ServeHTTP(w, r)
		}
	})
	result, err := blog.Count(t.Context(), client.Visit{Key: "/a"})
	testbed.Must(t, err)
	testbed.Equal(t, "outcome", result.Outcome, client.Counted)
	testbed.Equal(t, "total", result.Value.Total, 1)
	testbed.Equal(t, "repeats", result.Repeats, 4)
}

func TestAVisitorWhoComesAgainIsNotCounted(t *testing.T) {
	blog := blogBehind(t, testbed.New(t).Apps[0].Server.ServeHTTP)
	for _, want := range []client.Outcome{client.Counted, client.NotCounted} {
		result, err := blog.Count(t.Context(), client.Visit{Key: "/a", Visitor: "v", OncePer: "1h"})
		testbed.Must(t, err)
		testbed.Equal(t, "outcome", result.Outcome, want)
		testbed.Equal(t, "total", result.Value.Total, 1)
	}
}

func TestAnInvalidRequestIsAnErrorAndIsNotRepeated(t *testing.T) {
	result, err := blogBehind(t, testbed.New(t).Apps[0].Server.ServeHTTP).Count(t.Context(), client.Visit{Key: "a\nb"})
	testbed.Equal(t, "code", client.CodeOf(err), "invalid_request")
	testbed.Equal(t, "repeats", result.Repeats, 0)
}

func TestTextThatNoHeaderCanHoldIsAnErrorAndNoUnknownOutcome(t *testing.T) {
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Error("sent", r.URL) })
	c := connect(t, client.Config{URL: address})
	_, idErr := c.Group("blog").Count(t.Context(), client.Visit{Key: "/a", ID: "a\nb"})
	_, tagErr := c.Poll("p").Cast(t.Context(), "ann", client.Cast{IfMatch: "a\nb"})
	_, keyErr := client.New(client.Config{URL: address, APIKey: "a\nb"})
	for _, err := range []error{idErr, tagErr, keyErr} {
		testbed.Contains(t, fmt.Sprint(err), "control character")
	}
}

func TestAFailingStoreIsGivenUpOnWithTheIDOfItsLogLine(t *testing.T) {
	s := testbed.New(t)
	blog := connect(t, client.Config{URL: s.URLs[0], RetryFor: time.Nanosecond}).Group("blog")
	s.Redis.Wire.Set(testbed.Down)
	result, err := blog.Count(t.Context(), client.Visit{Key: "/a"})
	testbed.Must(t, err)
	testbed.Equal(t, "outcome", result.Outcome, client.Unknown)
	testbed.Contains(t, fmt.Sprint(result.Cause), "a store is failing", "request_id ")
}

func TestAPageIsToldUnknownWhenItsBudgetEndsAndTheVisitStillArrives(t *testing.T) {
	s, thawed := testbed.New(t), make(chan struct{})
	c, err := client.New(client.Config{APIKey: testbed.APIKey, URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case <-thawed:
			s.Apps[0].Server.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})})
	testbed.Must(t, err)
	counts, err := c.Group("blog").Read(t.Context(), "/a")
	testbed.Must(t, err)
	page, leave := context.WithCancel(t.Context())
	visit, err := c.Group("blog").Count(page, client.Visit{Key: "/a"})
	leave()
	close(thawed)
	testbed.Must(t, err)
	testbed.Equal(t, "outcomes", []client.Outcome{counts.Outcome, visit.Outcome},
		[]client.Outcome{client.Unknown, client.Unknown})
	testbed.Eventually(t, "the late visit", func() bool { return totals(t, s, "/a")[0] == 1 })
}

func TestRetryAfterIsHeededAndAUsedUpAllowanceIsNotWaitedFor(t *testing.T) {
	s := testbed.NewPolls(t)
	s.Backend("PUT /v1/polls/p", `{"title":"T","capacity":2,"guests":true,"guests_per_address":1}`).Want("201")
	var sentAway atomic.Pointer[time.Time]
	p := connect(t, client.Config{URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		if sentAway.CompareAndSwap(nil, new(time.Now())) {
			w.Header().Set("Retry-After", "1")
			http.Error(w, `{"status":429,"code":"rate_limited"}`, http.StatusTooManyRequests)
			return
		}
		s.Apps[0].Server.ServeHTTP(w, r)
	})}).Poll("p")
	result, err := p.Cast(t.Context(), "ann", client.Cast{})
	testbed.Must(t, err)
	testbed.Equal(t, "outcome", result.Outcome, client.Seated)
	testbed.Equal(t, "came back after a second or more", time.Since(*sentAway.Load()) >= time.Second, true)

	_, err = p.Guest(t.Context())
	testbed.Must(t, err)
	_, err = p.Guest(t.Context())
	testbed.Equal(t, "code", client.CodeOf(err), "guest_limit")
	testbed.Equal(t, "unknown", errors.Is(err, client.ErrUnknown), false)
}

func TestAMalformedIDReachesNoOtherRoute(t *testing.T) {
	c := connect(t, client.Config{URL: serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Error("sent", r.URL) })})
	for _, id := range []string{"", "..", "p/ballot", "p?voter=1"} {
		testbed.Contains(t, fmt.Sprint(c.Poll(id).Delete(t.Context())), "must be 1 to 64")
		testbed.Contains(t, fmt.Sprint(c.Group(id).Delete(t.Context(), "/a")), "must be 1 to 64")
	}
}

func TestASignedTokenOpensItsOwnPollAlone(t *testing.T) {
	s := testbed.NewPolls(t)
	s.Backend("PUT /v1/polls/p", `{"title":"T","capacity":1}`).Want("201")
	s.Backend("PUT /v1/polls/other", `{"title":"T","capacity":1}`).Want("201")
	token, err := client.SignVoterToken(s.Settings["HEADCOUNT_VOTER_SECRET"], "김", "p", s.Now().Add(time.Hour))
	testbed.Must(t, err)
	testbed.Contains(t, s.Do("PUT /v1/polls/p/ballot", "", testbed.Bearer(token)...).Want("201").Body, `"voter":"김"`)
	s.Do("PUT /v1/polls/other/ballot", "", testbed.Bearer(token)...).Want("403 forbidden")
	s.Advance(2 * time.Hour)
	s.Do("GET /v1/polls/p/ballot", "", testbed.Bearer(token)...).Want("401 unauthorized")

	_, err = client.SignVoterToken("", "김", "p", s.Now())
	testbed.Contains(t, fmt.Sprint(err), "shorter than 32 bytes")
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
			_, err := connect(t, client.Config{URL: c.url, APIKey: c.key}).Check(t.Context())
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
	blog := blogBehind(t, func(w http.ResponseWriter, r *http.Request) {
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
	counts, err := client.Value(blog.Read(t.Context(), keys...))
	testbed.Must(t, err)
	for _, count := range counts {
		read = append(read, count.Key)
	}
	testbed.Equal(t, "keys", read, keys)
}

func TestAnyNumberOfVotersAreInvitedInOrder(t *testing.T) {
	s := testbed.NewPolls(t)
	s.Backend("PUT /v1/polls/p", `{"title":"T","capacity":1}`).Want("201")
	p := connect(t, client.Config{URL: s.URLs[0] + "/"}).Poll("p")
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
