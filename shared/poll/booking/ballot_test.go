package booking_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/booth"
	"headcount/infra/test/testbed"
)

func TestAChangeKeepsTheReceiptAndMovesTheVotes(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.Options+`, "max_choices": 2`)
	b.SetTime(booth.Opening)
	b.Ballot("v").Want("404 ballot_not_found")
	want := booth.BallotOf(b.Cast("v", "b", "a").Want("201"))
	testbed.Equal(t, "choices", want.Choices, []string{"a", "b"})
	b.Advance(time.Minute)
	testbed.Equal(t, "the same again", booth.BallotOf(b.Cast("v", "a", "b").Want("200")), want)
	want.Choices, want.UpdatedAt = []string{"b", "c"}, b.Now()
	testbed.Equal(t, "changed", booth.BallotOf(b.Cast("v", "b", "c").Want("200")), want)
	testbed.Equal(t, "read", booth.BallotOf(b.Ballot("v")), want)
	testbed.Equal(t, "votes", b.Audit(1), booth.Votes{"b": 1, "c": 1})
}

func TestTheLastSeatEndsAPoll(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 3, booth.Options)
	b.SetTime(booth.Opening)
	b.Seat(2, "a")
	b.Withdraw(booth.Voter(1)).Want("204")
	b.Cast(booth.Voter(1), "b").Want("201")
	testbed.Equal(t, "closed_at while open", b.Read().ClosedAt, nil)
	b.Cast(booth.Voter(2), "c").Want("201")
	ended := b.Now()
	b.Advance(time.Hour)
	b.Cast(booth.Voter(0), "b").Want("409 poll_full")
	b.Withdraw(booth.Voter(0)).Want("409 poll_full")
	b.Cast(booth.Voter(0), "a").Want("200")
	b.Withdraw("nobody").Want("204")
	b.Patch(`{"closes_at": "2030-01-01T00:00:00Z"}`).Want("409 poll_full")
	testbed.Equal(t, "closed_at", booth.ViewOf(b.Patch(`{"title": "Over"}`)).ClosedAt, &ended)
	testbed.Equal(t, "votes", b.Audit(3), booth.Votes{"a": 1, "b": 1, "c": 1})
}

func TestAPollThatStaysOpenGivesAWithdrawnSeatBackOnce(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 3, booth.Options+booth.StayOpen)
	b.Seat(3, "a")
	b.Cast("late", "a").Want("409 poll_full")
	b.Cast(booth.Voter(0), "b").Want("200")
	testbed.Equal(t, "status", b.Read().Status, "full")
	b.Dynamo.Model(true)
	testbed.AtOnce(10, func(int) testbed.Response { return b.Withdraw(booth.Voter(1)).Want("204") })
	testbed.Equal(t, "status", b.Read().Status, "open")
	b.Cast("late", "c").Want("201")
	b.Cast("later", "c").Want("409 poll_full")
	testbed.Equal(t, "votes", b.Audit(3), booth.Votes{"a": 1, "b": 1, "c": 1})
}

func TestAFullOptionRefusesAMoveAndKeepsItsOwnVoter(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 3,
		booth.StayOpen+`, "max_choices": 2, "options": [{"id": "a", "capacity": 1}, {"id": "b", "capacity": 1}, {"id": "c"}]`)
	b.Cast("one", "a").Want("201")
	b.Cast("two", "b").Want("201")
	b.Cast("two", "a").Want("409 option_full")
	testbed.Equal(t, "the old ballot", booth.BallotOf(b.Ballot("two")).Choices, []string{"b"})
	b.Cast("one", "a").Want("200")
	b.Cast("one", "a", "c").Want("200")
	b.Cast("three", "c").Want("201")
	b.Cast("four", "a").Want("409 poll_full")
	b.Cast("one", "c").Want("200")
	b.Cast("two", "a").Want("200")
	testbed.Equal(t, "votes", b.Audit(3), booth.Votes{"a": 1, "c": 2})
}

func TestAChoiceNamedTwiceIsOneVoteAndLabelsMayRepeat(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, `, "options": [{"id": "a", "label": "Same", "capacity": 2}, {"id": "A", "label": "Same"}]`)
	b.Cast("one", "a", "a").Want("201")
	b.Cast("two", "A").Want("201")
	testbed.Equal(t, "votes", b.Audit(2), booth.Votes{"a": 1, "A": 1})
}

func TestABallotMayChooseFiftyCappedOptionsAndSwapHalfOfThem(t *testing.T) {
	t.Parallel()
	var ids, definitions []string
	for i := range 50 {
		ids, definitions = append(ids, fmt.Sprint(i)), append(definitions, fmt.Sprintf(`{"id": "%d", "capacity": 1000}`, i))
	}
	b := booth.New(t, 1000, `, "max_choices": 50, "options": [`+strings.Join(definitions, ",")+`]`)
	b.Cast("v", ids...).Want("201")
	b.Cast("v", ids[:25]...).Want("200")
	b.Cast("v", ids[25:]...).Want("200")
	testbed.Equal(t, "options with a vote", len(b.Audit(1)), 25)
	if items := len(b.Items()); items > 400 {
		t.Errorf("the poll has %d items", items)
	}
}

func TestASignUpTakesNoChoicesAndNeedsNoBody(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 10, "")
	for i, body := range []string{"", "{}", `{"choices": []}`, `{"choices": null}`} {
		testbed.Contains(t, b.ForVoter("PUT", "/ballot", booth.Voter(i), body).Want("201").Body, `"choices":[]`)
	}
	b.Cast("v", "a").Want("422 invalid_request")
	b.Audit(4)
}

func TestABadBallotIsRefusedByName(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 10, booth.Options)
	for body, cause := range map[string]string{
		"": "choices", `{"choices": []}`: "choices", `{"choices": ["z"]}`: `\"z\"`, `{"choices": ["a", "b"]}`: "max_choices",
		`{"choices": "a"}`: "choices", `{"choice": ["a"]}`: "choice", `{"choices": [null]}`: "choices",
	} {
		testbed.Contains(t, b.ForVoter("PUT", "/ballot", "v", body).Want("422 invalid_request").Body, cause)
	}
	for _, name := range []string{"", "a\tb", strings.Repeat("v", 257)} {
		testbed.Contains(t, b.Cast(name, "a").Want("422 invalid_request").Body, "voter")
	}
	b.Backend("PUT /v1/polls/none/ballot?voter=v", "").Want("404 poll_not_found")
	b.Audit(0)
}

func TestVoterIDsAreExactApartFromNormalisation(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 10, "")
	for _, name := range []string{"caf\u00e9", "Caf\u00e9", "caf\u00e9 ", "a+b@example.com", "a b@example.com"} {
		testbed.Equal(t, "voter", *booth.BallotOf(b.Cast(name).Want("201")).Voter, name)
	}
	b.Cast("cafe\u0301").Want("200")
}

func TestErasureForgetsTheVoterAndKeepsTheVote(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 2, `, "options": [{"id": "a", "capacity": 2}]`)
	want := booth.BallotOf(b.Cast("to-be-forgotten", "a"))
	b.Close().Want("200")
	for range 2 {
		b.Erase("to-be-forgotten").Want("204")
	}
	b.Ballot("to-be-forgotten").Want("404 ballot_not_found")
	want.Voter = nil
	testbed.Equal(t, "ballots", b.Ballots(10), []booth.Receipt{want})
	testbed.Equal(t, "votes", b.Audit(1), booth.Votes{"a": 1})
	testbed.Lacks(t, b.EverythingStored(), "to-be-forgotten")
}
