//go:build browser

package browser

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

// These tests give a voter two devices, or lose a reply, and see that the later act stands.

const ballotRoute = "GET /v1/polls/p/ballot"

var namedMornings = strings.Replace(mornings, "{", `{"show_names":true,`, 1)

// held keeps a request from the service until release is called.
func (s *site) held(route string) (arrived <-chan struct{}, release func()) {
	here, released := make(chan struct{}), make(chan struct{})
	s.spoil(route, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		close(here)
		select {
		case <-released:
			service.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
	return here, func() { close(released) }
}

func (s *site) wantEveryWriteConditional() {
	s.T.Helper()
	for _, write := range slices.Concat(s.received("PUT "), s.received("DELETE ")) {
		if write.Header.Get("If-Match") == "" {
			s.T.Errorf("%s %s has no If-Match", write.Method, write.URL)
		}
	}
}

func TestAResendDoesNotUndoAnotherDevicesChange(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	b := s.open(s.link("p"), smallPhone)
	s.spoil(castRoute, loseReply)
	b.vote("b")
	s.change("p", "c")
	b.elapse(nextRead)
	b.sees("#outcome", "changed on another device")
	b.sees(".option:has(:checked)", "Sling", "Your choice")
	testbed.Equal(t, "stored", s.ballot("p").Choices, []string{"c"})
	testbed.Equal(t, "tries", len(s.received(castRoute)), 2)
	s.wantEveryWriteConditional()
}

func TestAResendDoesNotUndoAnotherDevicesWithdrawal(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Coffee","capacity":5,"guests":true}`)
	b := s.open(s.URL+"/p/p", smallPhone)
	s.spoil(castRoute, loseReply)
	b.vote()
	token := strings.TrimPrefix(s.received(castRoute)[0].Header.Get("Authorization"), "Bearer ")
	s.Do("DELETE /v1/polls/p/ballot", "", testbed.Bearer(token)...).Want("204")
	testbed.Equal(t, "reads of the ballot before a new guest's cast", len(s.received(ballotRoute)), 0)
	b.elapse(nextRead)
	b.sees("#outcome", "withdrawn on another device")
	testbed.Equal(t, "taken", s.poll("p").Taken, 0)

	b.vote()
	b.sees("#outcome", "You have a seat")
	b.withdraw()
	s.wantEveryWriteConditional()
}

func TestAFirstVoteFromAPageThatIsBehindOverwritesNothing(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	b := s.open(s.link("p"), device{})
	s.cast("p", "me", "c")
	b.vote("b")
	b.sees("#outcome", "changed on another device")
	b.sees("#receipt", "Sling")
	testbed.Equal(t, "stored", s.ballot("p").Choices, []string{"c"})
	b.vote("b")
	b.sees("#outcome", "Your change is saved")
}

func TestAReloadWhileAReplyIsLostShowsTheReceipt(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	b := s.open(s.link("p"), device{})
	s.spoil(castRoute, loseReply)
	b.vote("b")
	b.reload()
	b.sees("#receipt", s.ballot("p").ID)
	testbed.Equal(t, "the outcome", b.text("#outcome"), "You have a seat.")
}

func TestALostReplyAndThenACloseEndsInWhatIsStored(t *testing.T) {
	s := newPollSite(t)
	b := s.newTab(device{})
	for id, c := range map[string]struct {
		loss mishap
		want string
	}{"stored": {loseReply, "You have a seat."}, "lost": {loseRequest, "you have no seat."}} {
		s.create(id, bags)
		b.visit(s.link(id))
		s.spoil("PUT /v1/polls/"+id+"/ballot", c.loss)
		b.vote("b")
		s.Backend("POST /v1/polls/"+id+"/close", "").Want("200")
		b.elapse(nextRead)
		b.sees("#outcome", c.want)
	}
}

func TestALinkThatExpiresWhileAReplyIsLostPromisesNothing(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Tour","capacity":5,"public":true}`)
	b := s.open(s.link("p"), device{})
	s.spoil(castRoute, loseReply)
	b.vote()
	b.elapse(25 * time.Hour)
	b.elapse(nextRead)
	b.elapse(nextRead)
	b.sees("#notice", "This link has expired")
	testbed.Equal(t, "the outcome", b.text("#outcome"), "We could not confirm whether that went through.")
}

func TestEditsMadeDuringASaveAreKeptAsNotSent(t *testing.T) {
	s := newPollSite(t)
	s.create("p", namedMornings)
	b := s.open(s.link("p"), inSeoul(device{}))
	b.enter("#name", "Ann")
	b.click(slot(2, "09:00"))
	arrived, release := s.held(castRoute)
	b.click("#cast")
	<-arrived
	b.run(find(slot(3, "09:00")) + ".click()")
	b.enter("#name", "Annie")
	release()
	b.sees("#receipt", "Ann", "1 slot")
	b.sees("#outcome", "not sent yet")
	b.vote()
	b.sees("#receipt", "Annie", "2 slots")
}

func TestOneTabsNameAndAnothersMarksBothStay(t *testing.T) {
	s := newPollSite(t)
	s.create("p", namedMornings)
	save := func(name, outcome string) {
		body := `{"name":"` + name + `","choices":` + quote(march(2, "09:00")) + `}`
		s.Backend("PUT /v1/polls/p/ballot?voter=me", body).Want(outcome)
	}
	save("Ann", "201")
	b := s.open(s.link("p"), inSeoul(device{}))
	b.click(slot(3, "09:00"))
	save("Annie", "200")
	b.vote()
	b.sees("#outcome", "Your change is saved")
	b.sees("#receipt", "Annie", "2 slots")

	// The same holds when a read has brought the new name first.
	b.click(slot(4, "09:00"))
	s.Backend("PUT /v1/polls/p/ballot?voter=me", `{"name":"Anna","choices":`+quote(s.ballot("p").Choices)+`}`).Want("200")
	b.elapse(nextRead)
	b.vote()
	b.sees("#receipt", "Anna", "3 slots")
}
