//go:build !real

package polls_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

func TestAChangeKeepsTheReceiptAndMovesTheVotes(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, options+`, "max_choices": 2`)
	b.SetTime(opening)
	b.ballot("v").Want("404 ballot_not_found")
	want := ballotOf(b.cast("v", "b", "a").Want("201"))
	testbed.Equal(t, "choices", want.Choices, []string{"a", "b"})
	b.Advance(time.Minute)
	testbed.Equal(t, "the same again", ballotOf(b.cast("v", "a", "b").Want("200")), want)
	want.Choices, want.UpdatedAt = []string{"b", "c"}, b.Now()
	testbed.Equal(t, "changed", ballotOf(b.cast("v", "b", "c").Want("200")), want)
	testbed.Equal(t, "read", ballotOf(b.ballot("v")), want)
	testbed.Equal(t, "votes", b.audit(1), votes{"b": 1, "c": 1})
}

func TestTheLastSeatEndsAPoll(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 3, options)
	b.SetTime(opening)
	b.seat(2, "a")
	b.withdraw(voter(1)).Want("204")
	b.cast(voter(1), "b").Want("201")
	testbed.Equal(t, "closed_at while open", b.read().ClosedAt, nil)
	b.cast(voter(2), "c").Want("201")
	ended := b.Now()
	b.Advance(time.Hour)
	b.cast(voter(0), "b").Want("409 poll_full")
	b.withdraw(voter(0)).Want("409 poll_full")
	b.cast(voter(0), "a").Want("200")
	b.withdraw("nobody").Want("204")
	b.patch(`{"closes_at": "2030-01-01T00:00:00Z"}`).Want("409 poll_full")
	testbed.Equal(t, "closed_at", viewOf(b.patch(`{"title": "Over"}`)).ClosedAt, &ended)
	testbed.Equal(t, "votes", b.audit(3), votes{"a": 1, "b": 1, "c": 1})
}

func TestAPollThatStaysOpenGivesAWithdrawnSeatBackOnce(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 3, options+stayOpen)
	b.seat(3, "a")
	b.cast("late", "a").Want("409 poll_full")
	b.cast(voter(0), "b").Want("200")
	testbed.Equal(t, "status", b.read().Status, "full")
	b.Dynamo.Model(true)
	testbed.AtOnce(10, func(int) testbed.Response { return b.withdraw(voter(1)).Want("204") })
	testbed.Equal(t, "status", b.read().Status, "open")
	b.cast("late", "c").Want("201")
	b.cast("later", "c").Want("409 poll_full")
	testbed.Equal(t, "votes", b.audit(3), votes{"a": 1, "b": 1, "c": 1})
}

func TestAFullOptionRefusesAMoveAndKeepsItsOwnVoter(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 3,
		stayOpen+`, "max_choices": 2, "options": [{"id": "a", "capacity": 1}, {"id": "b", "capacity": 1}, {"id": "c"}]`)
	b.cast("one", "a").Want("201")
	b.cast("two", "b").Want("201")
	b.cast("two", "a").Want("409 option_full")
	testbed.Equal(t, "the old ballot", ballotOf(b.ballot("two")).Choices, []string{"b"})
	b.cast("one", "a").Want("200")
	b.cast("one", "a", "c").Want("200")
	b.cast("three", "c").Want("201")
	b.cast("four", "a").Want("409 poll_full")
	b.cast("one", "c").Want("200")
	b.cast("two", "a").Want("200")
	testbed.Equal(t, "votes", b.audit(3), votes{"a": 1, "c": 2})
}

func TestAChoiceNamedTwiceIsOneVoteAndLabelsMayRepeat(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, `, "options": [{"id": "a", "label": "Same", "capacity": 2}, {"id": "A", "label": "Same"}]`)
	b.cast("one", "a", "a").Want("201")
	b.cast("two", "A").Want("201")
	testbed.Equal(t, "votes", b.audit(2), votes{"a": 1, "A": 1})
}

func TestABallotMayChooseFiftyCappedOptionsAndSwapHalfOfThem(t *testing.T) {
	t.Parallel()
	var ids, definitions []string
	for i := range 50 {
		ids, definitions = append(ids, fmt.Sprint(i)), append(definitions, fmt.Sprintf(`{"id": "%d", "capacity": 1000}`, i))
	}
	b := newBooth(t, 1000, `, "max_choices": 50, "options": [`+strings.Join(definitions, ",")+`]`)
	b.cast("v", ids...).Want("201")
	b.cast("v", ids[:25]...).Want("200")
	b.cast("v", ids[25:]...).Want("200")
	testbed.Equal(t, "options with a vote", len(b.audit(1)), 25)
	if items := len(b.Items()); items > 400 {
		t.Errorf("the poll has %d items", items)
	}
}

func TestASignUpTakesNoChoicesAndNeedsNoBody(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 10, "")
	for i, body := range []string{"", "{}", `{"choices": []}`, `{"choices": null}`} {
		testbed.Contains(t, b.forVoter("PUT", "/ballot", voter(i), body).Want("201").Body, `"choices":[]`)
	}
	b.cast("v", "a").Want("422 invalid_request")
	b.audit(4)
}

func TestABadBallotIsRefusedByName(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 10, options)
	for body, cause := range map[string]string{
		"": "choices", `{"choices": []}`: "choices", `{"choices": ["z"]}`: `\"z\"`, `{"choices": ["a", "b"]}`: "max_choices",
		`{"choices": "a"}`: "choices", `{"choice": ["a"]}`: "choice", `{"choices": [null]}`: "choices",
	} {
		testbed.Contains(t, b.forVoter("PUT", "/ballot", "v", body).Want("422 invalid_request").Body, cause)
	}
	for _, name := range []string{"", "a\tb", strings.Repeat("v", 257)} {
		testbed.Contains(t, b.cast(name, "a").Want("422 invalid_request").Body, "voter")
	}
	b.Backend("PUT /v1/polls/none/ballot?voter=v", "").Want("404 poll_not_found")
	b.audit(0)
}

func TestVoterIDsAreExactApartFromNormalisation(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 10, "")
	for _, name := range []string{"caf\u00e9", "Caf\u00e9", "caf\u00e9 ", "a+b@example.com", "a b@example.com"} {
		testbed.Equal(t, "voter", *ballotOf(b.cast(name).Want("201")).Voter, name)
	}
	b.cast("cafe\u0301").Want("200")
}

func TestErasureForgetsTheVoterAndKeepsTheVote(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 2, `, "options": [{"id": "a", "capacity": 2}]`)
	want := ballotOf(b.cast("to-be-forgotten", "a"))
	b.close().Want("200")
	for range 2 {
		b.erase("to-be-forgotten").Want("204")
	}
	b.ballot("to-be-forgotten").Want("404 ballot_not_found")
	want.Voter = nil
	testbed.Equal(t, "ballots", b.ballots(10), []receipt{want})
	testbed.Equal(t, "votes", b.audit(1), votes{"a": 1})
	testbed.Lacks(t, b.everythingStored(), "to-be-forgotten")
}
