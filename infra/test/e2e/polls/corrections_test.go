//go:build !real

package polls_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

func TestOptionsAreRelabelledRaisedAndAddedAndNeverLowered(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 10, cappedOptions+list(5))
	b.seat(1, "a")
	b.waitFor("a", "first").Want("202")
	b.waitFor("a", "second").Want("202")
	for _, option := range []string{`{"id": "b", "capacity": 5}`, `{"id": "a b"}`} {
		testbed.Contains(t, fieldOf(b.patch(`{"title": "Lost", "options": [{"id": "z"}, `+option+`]}`)), "options[1]")
	}
	view := viewOf(b.patch(`{"options": [{"id": "c", "capacity": 1}, {"id": "a", "capacity": 2}]}`))
	testbed.Equal(t, "title and waiting", []any{view.Title, view.Waiting}, []any{"T", 1})
	testbed.Equal(t, "field", fieldOf(b.patch(`{"options": [{"id": "a", "capacity": 1}]}`)), "options[0].capacity")
	b.ballot("first").Want("200")
	b.cast("new", "c").Want("201")
	b.cast("late", "c").Want("409 option_full")

	b.close().Want("200")
	b.patch(`{"options": [{"id": "d"}]}`).Want("409 poll_closed")
	testbed.Equal(t, "options", viewOf(b.patch(`{"options": [{"id": "a", "label": "Aisle"}]}`)).Options,
		[]optionView{{"a", "Aisle", 2, 2}, {"b", "b", 0, 0}, {"c", "c", 1, 1}})
	b.create(10, cappedOptions+list(5)).Want("200")
}

func TestAPollGetsAFirstListAndThenALongerOne(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, options)
	b.seat(1, "a")
	b.cast("first", "a").Want("409 poll_full")
	testbed.Equal(t, "closed_at with a list", viewOf(b.patch(`{"waitlist": 1}`)).ClosedAt, nil)
	b.wait("a", "first")
	b.cast("second", "a").Want("409 poll_full")
	b.patch(`{"waitlist": 100}`).Want("200")
	b.wait("a", "second", "third")
	testbed.Equal(t, "field", fieldOf(b.patch(`{"waitlist": 99}`)), "waitlist")
	b.revoke(voter(0)).Want("204")
	testbed.Equal(t, "the list", votersOf(b.waitlist(10)), []string{"second", "third"})
	b.auditDrop()
}

func TestAnAppointmentGetsMoreDaysAndEveryChoiceKeepsItsTime(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, seoul)
	b.SetTime(opening)
	slots := seoulSlots("02T09:00", "03T23:30", "05T10:00")
	b.cast("early", slots[:2]...).Want("201")
	b.cast("late", slots[2]).Want("422 invalid_request")
	testbed.Equal(t, "slots", len(viewOf(b.patch(`{"schedule": {"to": "2027-03-05"}}`)).Slots), 120)
	for _, name := range []string{"late", "later"} {
		b.cast(name, slots[2]).Want("201")
	}
	testbed.Equal(t, "attendance", b.audit(3), votes{slots[0]: 1, slots[1]: 1, slots[2]: 2})
	for _, to := range []string{"2027-03-04", "2037-03-04", "soon"} {
		testbed.Contains(t, fieldOf(b.patch(`{"schedule": {"to": "`+to+`"}}`)), "schedule")
	}
	testbed.Equal(t, "field", fieldOf(b.patch(`{"waitlist": 1}`)), "waitlist")
	b.patch(`{"options": [{"id": "a"}]}`).Want("422 invalid_request")
	newPoll(b.Stack, "vote", 1, options).patch(`{"schedule": {"to": "2027-03-05"}}`).Want("422 invalid_request")
}

func TestReopeningUndoesACloseByHandAndAChosenTime(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, seoul+`, "closes_at": "2027-03-02T00:00:00Z"`)
	b.SetTime(opening)
	b.Backend("PUT "+b.path+"/chosen", `{"start": "2027-03-02T09:00:00+09:00"}`).Want("200")
	for range 2 {
		b.cast("v", seoulSlots("02T09:00")...).Want("409 poll_closed")
	}
	view := viewOf(b.reopen())
	testbed.Equal(t, "reopened", []any{view.Status, view.ClosedAt == nil, view.Chosen == nil}, []any{"open", true, true})
	testbed.Equal(t, "reopened again", viewOf(b.reopen()), view)
	b.Backend("GET "+b.path+"/chosen.ics", "").Want("404 time_not_chosen")
	b.seat(2, seoulSlots("02T09:00")...)
	b.Advance(24 * time.Hour)
	testbed.Equal(t, "status after closes_at", viewOf(b.reopen()).Status, "closed")
}

func TestANewcomerWaitsForAFullOptionOnlyIfTheyAsk(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, cappedOptions+list(1))
	b.waitFor("a", "has a").Want("201")
	b.cast("first", "a").Want("409 option_full")
	b.waitFor("a", "first").Want("202")
	b.waitFor("a", "second").Want("409 option_full")
	b.waitFor("b", "has b").Want("201")
	b.waitFor("a", "has b").Want("409 option_full")
	b.cast("has a", "b").Want("200")
	b.ballot("first").Want("200")
	b.auditDrop()
}

func TestACodeIsRemovedUnlessAReceiptHoldsIt(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, withCodes+`, "public": true`)
	b.SetTime(opening)
	remove := func(code string) testbed.Response { return b.Backend("DELETE "+b.path+"/codes?code="+code, "") }
	b.addCodes(0, 1).Want("204")
	b.cast("has one").Want("201")
	b.revoke("has one").Want("204")
	remove("CODE-0").Want("409 code_given")
	b.addCodes(1, 3).Want("204")
	for _, code := range []string{"CODE-1", "CODE-1", "never-uploaded"} {
		remove(code).Want("204")
	}
	b.beforeTheCommit(func() { b.cast("quick").Want("201") })
	remove("CODE-2").Want("409 code_given")
	b.seat(2)
	b.Advance(time.Second)
	view := b.read()
	testbed.Equal(t, "codes_free and codes_owed", []*int{view.CodesFree, view.CodesOwed}, []*int{new(0), new(2)})
	testbed.Lacks(t, b.Do("GET "+b.path, "").Want("200").Body, "codes_free", "codes_owed")
	b.addCodes(1, 2).Want("204")
	testbed.Equal(t, "a removed code that is uploaded again is given", b.codes()["CODE-1"] != "", true)
	b.auditDrop()
}

func TestListsAreNarrowed(t *testing.T) {
	t.Parallel()
	b := newSale(t, 4, options)
	for i, choice := range []string{"a", "a", "b", "b"} {
		if id := ballotOf(b.cast(voter(i), choice)).ID; i%2 == 0 {
			b.confirm(voter(i), id).Want("200")
		}
	}
	for query, want := range map[string][]string{
		"option=a": {voter(0), voter(1)}, "state=held": {voter(1), voter(3)}, "option=b&state=seated": {voter(2)},
		"option=c": nil,
	} {
		testbed.Equal(t, query, slices.Sorted(slices.Values(votersOf(b.list("/ballots?"+query, 1)))), want)
	}
	testbed.Equal(t, "field", fieldOf(b.Backend("GET "+b.path+"/ballots?option=z", "")), "option")
	testbed.Equal(t, "field", fieldOf(b.Backend("GET "+b.path+"/ballots?state=paid", "")), "state")

	newPoll(b.Stack, "drop-1", 1, "").close().Want("200")
	newPoll(b.Stack, "drop-2", 1, "")
	newPoll(b.Stack, "dropped", 1, `, "opens_at": "2099-01-01T00:00:00Z"`)
	for query, want := range map[string]string{
		"prefix=drop-": "drop-1 drop-2", "status=full": "p", "status=scheduled": "dropped", "prefix=drop&status=open": "drop-2",
		"status=closed": "drop-1", "prefix=q": "",
	} {
		var ids []string
		for cursor, more := "", true; more; more = cursor != "" {
			page := testbed.Decode[pollPage](b.Backend("GET /v1/polls?limit=1&cursor="+cursor+"&"+query, ""))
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
	b := newBooth(t, 5, "")
	body := asJSON(map[string]any{"title": "New", "poll_created_at": b.read().CreatedAt})
	b.patch(body).Want("200")
	b.delete().Want("204")
	b.Advance(time.Second)
	b.create(5, "").Want("201")
	b.patch(body).Want("409 poll_replaced")
}

func TestA422NamesItsField(t *testing.T) {
	t.Parallel()
	b := booth{Stack: newStack(t), path: "/v1/polls/p"}
	for rest, field := range map[string]string{
		`, "hold_seconds": 604801`: "hold_seconds", `, "hold_seconds": -1`: "hold_seconds", `, "max_seats": 11`: "max_seats",
		seoul + withHolds: "hold_seconds", seoul + withParties: "max_seats", seoul + `, "waitlist": 1`: "waitlist",
		`, "options": [{"id": "a"}, {"id": "b", "label": "x\ty"}]`: "options[1].label",
		strings.Replace(seoul, "Asia/Seoul", "KST", 1):             "schedule.time_zone",
		`, "guests_per_address": 5`:                                "guests_per_address",
	} {
		testbed.Equal(t, rest, fieldOf(b.create(5, rest)), field)
	}
	b.create(5, options+`, "hold_seconds": 604800, "max_seats": 10`).Want("201")
	testbed.Equal(t, "field", fieldOf(b.patch(`{"title": " "}`)), "title")
	testbed.Contains(t, fieldOf(b.cast("v", "z")), "choices")
	testbed.Equal(t, "field", fieldOf(b.cast("a\tb", "a")), "voter")
}
