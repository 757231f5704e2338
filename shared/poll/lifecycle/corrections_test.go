package lifecycle_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/booth"
	"headcount/infra/test/testbed"
)

func TestOptionsAreRelabelledRaisedAndAddedAndNeverLowered(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 10, booth.CappedOptions+booth.WithList(5))
	b.Seat(1, "a")
	b.WaitFor("a", "first").Want("202")
	b.WaitFor("a", "second").Want("202")
	for _, option := range []string{`{"id": "b", "capacity": 5}`, `{"id": "a b"}`} {
		testbed.Contains(t, booth.FieldOf(b.Patch(`{"title": "Lost", "options": [{"id": "z"}, `+option+`]}`)), "options[1]")
	}
	view := booth.ViewOf(b.Patch(`{"options": [{"id": "c", "capacity": 1}, {"id": "a", "capacity": 2}]}`))
	testbed.Equal(t, "title and waiting", []any{view.Title, view.Waiting}, []any{"T", 1})
	testbed.Equal(t, "field", booth.FieldOf(b.Patch(`{"options": [{"id": "a", "capacity": 1}]}`)), "options[0].capacity")
	b.Ballot("first").Want("200")
	b.Cast("new", "c").Want("201")
	b.Cast("late", "c").Want("409 option_full")

	b.Close().Want("200")
	b.Patch(`{"options": [{"id": "d"}]}`).Want("409 poll_closed")
	testbed.Equal(t, "options", booth.ViewOf(b.Patch(`{"options": [{"id": "a", "label": "Aisle"}]}`)).Options,
		[]booth.OptionView{
			{ID: "a", Label: "Aisle", Capacity: 2, Votes: 2}, {ID: "b", Label: "b"},
			{ID: "c", Label: "c", Capacity: 1, Votes: 1},
		})
	b.Create(10, booth.CappedOptions+booth.WithList(5)).Want("200")
}

func TestAPollGetsAFirstListAndThenALongerOne(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, booth.Options)
	b.Seat(1, "a")
	b.Cast("first", "a").Want("409 poll_full")
	testbed.Equal(t, "closed_at with a list", booth.ViewOf(b.Patch(`{"waitlist": 1}`)).ClosedAt, nil)
	b.Wait("a", "first")
	b.Cast("second", "a").Want("409 poll_full")
	b.Patch(`{"waitlist": 100}`).Want("200")
	b.Wait("a", "second", "third")
	testbed.Equal(t, "field", booth.FieldOf(b.Patch(`{"waitlist": 99}`)), "waitlist")
	b.Revoke(booth.Voter(0)).Want("204")
	testbed.Equal(t, "the list", booth.VotersOf(b.Waitlist(10)), []string{"second", "third"})
	b.AuditDrop()
}

func TestAnAppointmentGetsMoreDaysAndEveryChoiceKeepsItsTime(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.Seoul)
	b.SetTime(booth.Opening)
	slots := booth.SeoulSlots("02T09:00", "03T23:30", "05T10:00")
	b.Cast("early", slots[:2]...).Want("201")
	b.Cast("late", slots[2]).Want("422 invalid_request")
	testbed.Equal(t, "slots", len(booth.ViewOf(b.Patch(`{"schedule": {"to": "2027-03-05"}}`)).Slots), 120)
	for _, name := range []string{"late", "later"} {
		b.Cast(name, slots[2]).Want("201")
	}
	testbed.Equal(t, "attendance", b.Audit(3), booth.Votes{slots[0]: 1, slots[1]: 1, slots[2]: 2})
	for _, to := range []string{"2027-03-04", "2037-03-04", "soon"} {
		testbed.Contains(t, booth.FieldOf(b.Patch(`{"schedule": {"to": "`+to+`"}}`)), "schedule")
	}
	testbed.Equal(t, "field", booth.FieldOf(b.Patch(`{"waitlist": 1}`)), "waitlist")
	b.Patch(`{"options": [{"id": "a"}]}`).Want("422 invalid_request")
	vote := booth.NewPoll(b.Stack, "vote", 1, booth.Options)
	vote.Patch(`{"schedule": {"to": "2027-03-05"}}`).Want("422 invalid_request")
}

func TestReopeningUndoesACloseByHandAndAChosenTime(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.Seoul+`, "closes_at": "2027-03-02T00:00:00Z"`)
	b.SetTime(booth.Opening)
	b.Backend("PUT "+b.Path+"/chosen", `{"start": "2027-03-02T09:00:00+09:00"}`).Want("200")
	for range 2 {
		b.Cast("v", booth.SeoulSlots("02T09:00")...).Want("409 poll_closed")
	}
	view := booth.ViewOf(b.Reopen())
	testbed.Equal(t, "reopened", []any{view.Status, view.ClosedAt == nil, view.Chosen == nil}, []any{"open", true, true})
	testbed.Equal(t, "reopened again", booth.ViewOf(b.Reopen()), view)
	b.Backend("GET "+b.Path+"/chosen.ics", "").Want("404 time_not_chosen")
	b.Seat(2, booth.SeoulSlots("02T09:00")...)
	b.Advance(24 * time.Hour)
	testbed.Equal(t, "status after closes_at", booth.ViewOf(b.Reopen()).Status, "closed")
}

func TestANewcomerWaitsForAFullOptionOnlyIfTheyAsk(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.CappedOptions+booth.WithList(1))
	b.WaitFor("a", "has a").Want("201")
	b.Cast("first", "a").Want("409 option_full")
	b.WaitFor("a", "first").Want("202")
	b.WaitFor("a", "second").Want("409 option_full")
	b.WaitFor("b", "has b").Want("201")
	b.WaitFor("a", "has b").Want("409 option_full")
	b.Cast("has a", "b").Want("200")
	b.Ballot("first").Want("200")
	b.AuditDrop()
}

func TestACodeIsRemovedUnlessAReceiptHoldsIt(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.WithCodes+`, "public": true`)
	b.SetTime(booth.Opening)
	remove := func(code string) testbed.Response { return b.Backend("DELETE "+b.Path+"/codes?code="+code, "") }
	b.AddCodes(0, 1).Want("204")
	b.Cast("has one").Want("201")
	b.Revoke("has one").Want("204")
	remove("CODE-0").Want("409 code_given")
	b.AddCodes(1, 3).Want("204")
	for _, code := range []string{"CODE-1", "CODE-1", "never-uploaded"} {
		remove(code).Want("204")
	}
	b.BeforeTheCommit(func() { b.Cast("quick").Want("201") })
	remove("CODE-2").Want("409 code_given")
	b.Seat(2)
	b.Advance(time.Second)
	view := b.Read()
	testbed.Equal(t, "codes_free and codes_owed", []*int{view.CodesFree, view.CodesOwed}, []*int{new(0), new(2)})
	testbed.Lacks(t, b.Do("GET "+b.Path, "").Want("200").Body, "codes_free", "codes_owed")
	b.AddCodes(1, 2).Want("204")
	testbed.Equal(t, "a removed code that is uploaded again is given", b.Codes()["CODE-1"] != "", true)
	b.AuditDrop()
}

func TestListsAreNarrowed(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 4, booth.Options)
	for i, choice := range []string{"a", "a", "b", "b"} {
		if id := booth.BallotOf(b.Cast(booth.Voter(i), choice)).ID; i%2 == 0 {
			b.Confirm(booth.Voter(i), id).Want("200")
		}
	}
	for query, want := range map[string][]string{
		"option=a": {booth.Voter(0), booth.Voter(1)}, "state=held": {booth.Voter(1), booth.Voter(3)},
		"option=b&state=seated": {booth.Voter(2)},
		"option=c":              nil,
	} {
		testbed.Equal(t, query, slices.Sorted(slices.Values(booth.VotersOf(b.List("/ballots?"+query, 1)))), want)
	}
	testbed.Equal(t, "field", booth.FieldOf(b.Backend("GET "+b.Path+"/ballots?option=z", "")), "option")
	testbed.Equal(t, "field", booth.FieldOf(b.Backend("GET "+b.Path+"/ballots?state=paid", "")), "state")

	booth.NewPoll(b.Stack, "drop-1", 1, "").Close().Want("200")
	booth.NewPoll(b.Stack, "drop-2", 1, "")
	booth.NewPoll(b.Stack, "dropped", 1, `, "opens_at": "2099-01-01T00:00:00Z"`)
	for query, want := range map[string]string{
		"prefix=drop-": "drop-1 drop-2", "status=full": "p", "status=scheduled": "dropped",
		"prefix=drop&status=open": "drop-2",
		"status=closed":           "drop-1", "prefix=q": "",
	} {
		var ids []string
		for cursor, more := "", true; more; more = cursor != "" {
			page := testbed.Decode[booth.PollPage](b.Backend("GET /v1/polls?limit=1&cursor="+cursor+"&"+query, ""))
			for _, view := range page.Polls {
				ids = append(ids, view.ID)
			}
			cursor = page.Next
		}
		testbed.Equal(t, query, strings.Join(ids, " "), want)
	}
}

func TestAnAmendmentForADeletedPollDoesNotLandOnItsNamesake(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, "")
	body := booth.JSON(map[string]any{"title": "New", "poll_created_at": b.Read().CreatedAt})
	b.Patch(body).Want("200")
	b.Delete().Want("204")
	b.Advance(time.Second)
	b.Create(5, "").Want("201")
	b.Patch(body).Want("409 poll_replaced")
}

func TestA422NamesItsField(t *testing.T) {
	t.Parallel()
	b := booth.Poll{Stack: booth.NewStack(t), Path: "/v1/polls/p"}
	for rest, field := range map[string]string{
		`, "hold_seconds": 604801`: "hold_seconds", `, "hold_seconds": -1`: "hold_seconds", `, "max_seats": 11`: "max_seats",
		booth.Seoul + booth.WithHolds: "hold_seconds", booth.Seoul + booth.WithParties: "max_seats",
		booth.Seoul + `, "waitlist": 1`:                            "waitlist",
		`, "options": [{"id": "a"}, {"id": "b", "label": "x\ty"}]`: "options[1].label",
		strings.Replace(booth.Seoul, "Asia/Seoul", "KST", 1):       "schedule.time_zone",
		`, "guests_per_address": 5`:                                "guests_per_address",
	} {
		testbed.Equal(t, rest, booth.FieldOf(b.Create(5, rest)), field)
	}
	b.Create(5, booth.Options+`, "hold_seconds": 604800, "max_seats": 10`).Want("201")
	testbed.Equal(t, "field", booth.FieldOf(b.Patch(`{"title": " "}`)), "title")
	testbed.Contains(t, booth.FieldOf(b.Cast("v", "z")), "choices")
	testbed.Equal(t, "field", booth.FieldOf(b.Cast("a\tb", "a")), "voter")
}
