package booking_test

import (
	"fmt"
	"strings"
	"testing"

	"headcount/infra/test/booth"
	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func TestARevokedVotersCodeIsNeverHandedOutAgain(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, booth.WithCodes+`, "waitlist": 1`)
	b.AddCodes(0, 1).Want("204")
	cheat := booth.BallotOf(b.Cast("cheat").Want("201"))
	testbed.Contains(t, b.Cast("next").Want("202").Body, `"code":null`)
	b.Withdraw("cheat").Want("409 ballot_final")
	b.Revoke("cheat").Want("204")
	b.AddCodes(0, 1).Want("204")
	testbed.Equal(t, "the promoted voter's code", b.CodeOf("next"), nil)
	b.AddCodes(0, 2).Want("204")
	next := b.Ballots(10)[0]
	testbed.Equal(t, "codes", b.Codes(), map[string]string{"CODE-0": cheat.ID, "CODE-1": next.ID})
	testbed.Equal(t, "events", b.TypesOf(next.ID), []string{"ballot.waiting", "ballot.seated", "ballot.changed"})
	testbed.Lacks(t, b.Do("GET "+b.Path, "", testbed.Bearer(b.Token("next", "p"))...).Want("200").Body, "CODE-")
}

func TestAClaimThatDiedIsFinishedByAReadOrByTheSchedule(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.WithCodes)
	b.Seat(3)
	b.Erase(booth.Voter(2)).Want("204")
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		return contention.Fault{Fail: booth.Commits(call) && call.Touches("ballots#")}
	})
	b.AddCodes(0, 3).Want("204")
	b.Dynamo.Intercept(nil)
	given := func() (n int) { return strings.Count(b.Backend("GET "+b.Path+"/ballots", "").Body, "CODE-") }
	testbed.Equal(t, "given after the crash", given(), 0)
	code := b.CodeOf(booth.Voter(0))
	testbed.Equal(t, "given after a read", given(), 1)
	b.CatchUp()
	testbed.Equal(t, "given after the schedule, the erased ballot gaining none", given(), 2)
	b.Erase(booth.Voter(0)).Want("204")
	testbed.Contains(t, b.Backend("GET "+b.Path+"/ballots.csv", "").Body, *code)
	b.AuditDrop()
}

func TestCodesAreKeptToTheByteAndBadOnesAreRefusedWhole(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, booth.WithCodes)
	upload := func(list string) testbed.Response { return b.Backend("POST "+b.Path+"/codes", `{"codes": [`+list+`]}`) }
	for _, bad := range []string{`""`, `"a\nb"`, `"` + strings.Repeat("x", 129) + `"`} {
		testbed.Contains(t, upload(`"good", `+bad).Want("422 invalid_request").Body, "codes[1]")
	}
	upload(strings.Repeat(`"a", `, 1000) + `"a"`).Want("422 invalid_request")
	upload(`"007", "a", "A", "a", "cafe\u0301"`).Want("204")
	testbed.Equal(t, "codes", b.Codes(), map[string]string{"007": "", "a": "", "A": "", "cafe\u0301": ""})
	var longest []string
	for i := range 1000 {
		longest = append(longest, fmt.Sprintf(`"%0128d"`, i))
	}
	plain := booth.NewPoll(b.Stack, "plain", 1, "")
	refusal := plain.Backend("POST "+plain.Path+"/codes", `{"codes": [`+strings.Join(longest, ", ")+`]}`)
	testbed.Contains(t, refusal.Want("422 invalid_request").Body, "hands out no codes")
	testbed.Lacks(t, plain.Cast("v").Want("201").Body, `"code"`)
}

func TestADeleteSweepsEveryKindOfItem(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 2, booth.CappedOptions+booth.WithHolds+
		`, "codes": true, "waitlist": 1, "guests": true, "record_refusals": true`)
	b.Do("POST "+b.Path+"/guests", "").Want("201")
	b.AddCodes(0, 1).Want("204")
	b.Seat(2, "b")
	b.Wait("a", "waits")
	b.Cast("waits", "b").Want("202")
	b.Cast("late", "b").Want("409 poll_full")
	b.Revoke("barred").Want("204")
	b.Do("GET "+b.Path, "").Want("200")
	b.Erase(booth.Voter(0)).Want("204")
	b.Advance(booth.HoldTime)
	b.RunTasks()
	b.Cast(booth.Voter(1), "b").Want("201")
	b.WantNothingElseStored()
}

func TestTwoBallotsThatReachForOneCodeDoNotBothGetIt(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 2, booth.WithCodes)
	b.AddCodes(0, 1).Want("204")
	b.BeforeTheCommit(func() { testbed.Contains(t, b.Cast("quick").Want("201").Body, `"code":"CODE-0"`) })
	testbed.Contains(t, b.Cast("slow").Want("201").Body, `"code":null`)
}

// Codes are dealt one to a block, and a party takes several blocks.
func TestASeatComesWithItsCodeWhereverAFreeOneLies(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 8, booth.WithParties+booth.WithCodes+`, "waitlist": 1`)
	b.AddCodes(0, 3).Want("204")
	var ids []string
	for i := range 3 {
		ids = append(ids, booth.BallotOf(b.Party(booth.Voter(i), 4)).ID)
	}
	b.Confirm(booth.Voter(1), ids[1]).Want("200")
	b.Revoke(booth.Voter(1)).Want("204")
	b.Confirm(booth.Voter(2), ids[2]).Want("200")
	testbed.Equal(t, "events", b.TypesOf(ids[1]), []string{"ballot.held", "ballot.seated", "ballot.revoked"})
	testbed.Equal(t, "events", b.TypesOf(ids[2]), []string{"ballot.waiting", "ballot.held", "ballot.seated"})
	testbed.Equal(t, "codes_owed", b.Read().CodesOwed, new(0))
}
