//go:build !real

package polls_test

import (
	"fmt"
	"strings"
	"testing"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func (b booth) codeOf(voter string) *string {
	b.T.Helper()
	return ballotOf(b.ballot(voter)).Code
}

func TestARevokedVotersCodeIsNeverHandedOutAgain(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, withCodes+`, "waitlist": 1`)
	b.addCodes(0, 1).Want("204")
	cheat := ballotOf(b.cast("cheat").Want("201"))
	testbed.Contains(t, b.cast("next").Want("202").Body, `"code":null`)
	b.withdraw("cheat").Want("409 ballot_final")
	b.revoke("cheat").Want("204")
	b.addCodes(0, 1).Want("204")
	testbed.Equal(t, "the promoted voter's code", b.codeOf("next"), nil)
	b.addCodes(0, 2).Want("204")
	next := b.ballots(10)[0]
	testbed.Equal(t, "codes", b.codes(), map[string]string{"CODE-0": cheat.ID, "CODE-1": next.ID})
	testbed.Equal(t, "events", b.typesOf(next.ID), []string{"ballot.waiting", "ballot.seated", "ballot.changed"})
	testbed.Lacks(t, b.Do("GET "+b.path, "", testbed.Bearer(b.Token("next", "p"))...).Want("200").Body, "CODE-")
}

func TestAClaimThatDiedIsFinishedByAReadOrByTheSchedule(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, withCodes)
	b.seat(3)
	b.erase(voter(2)).Want("204")
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		return contention.Fault{Fail: commits(call) && call.Touches("ballots#")}
	})
	b.addCodes(0, 3).Want("204")
	b.Dynamo.Intercept(nil)
	given := func() (n int) { return strings.Count(b.Backend("GET "+b.path+"/ballots", "").Body, "CODE-") }
	testbed.Equal(t, "given after the crash", given(), 0)
	code := b.codeOf(voter(0))
	testbed.Equal(t, "given after a read", given(), 1)
	b.catchUp()
	testbed.Equal(t, "given after the schedule, the erased ballot gaining none", given(), 2)
	b.erase(voter(0)).Want("204")
	testbed.Contains(t, b.Backend("GET "+b.path+"/ballots.csv", "").Body, *code)
	b.auditDrop()
}

func TestCodesAreKeptToTheByteAndBadOnesAreRefusedWhole(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, withCodes)
	upload := func(list string) testbed.Response { return b.Backend("POST "+b.path+"/codes", `{"codes": [`+list+`]}`) }
	for _, bad := range []string{`""`, `"a\nb"`, `"` + strings.Repeat("x", 129) + `"`} {
		testbed.Contains(t, upload(`"good", `+bad).Want("422 invalid_request").Body, "codes[1]")
	}
	upload(strings.Repeat(`"a", `, 1000) + `"a"`).Want("422 invalid_request")
	upload(`"007", "a", "A", "a", "cafe\u0301"`).Want("204")
	testbed.Equal(t, "codes", b.codes(), map[string]string{"007": "", "a": "", "A": "", "cafe\u0301": ""})
	var longest []string
	for i := range 1000 {
		longest = append(longest, fmt.Sprintf(`"%0128d"`, i))
	}
	plain := newPoll(b.Stack, "plain", 1, "")
	refusal := plain.Backend("POST "+plain.path+"/codes", `{"codes": [`+strings.Join(longest, ", ")+`]}`)
	testbed.Contains(t, refusal.Want("422 invalid_request").Body, "hands out no codes")
	testbed.Lacks(t, plain.cast("v").Want("201").Body, `"code"`)
}

func TestADeleteSweepsEveryKindOfItem(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 2, cappedOptions+withHolds+`, "codes": true, "waitlist": 1, "guests": true, "record_refusals": true`)
	b.Do("POST "+b.path+"/guests", "").Want("201")
	b.addCodes(0, 1).Want("204")
	b.seat(2, "b")
	b.wait("a", "waits")
	b.cast("waits", "b").Want("202")
	b.cast("late", "b").Want("409 poll_full")
	b.revoke("barred").Want("204")
	b.Do("GET "+b.path, "").Want("200")
	b.erase(voter(0)).Want("204")
	b.Advance(holdTime)
	b.RunTasks()
	b.cast(voter(1), "b").Want("201")
	b.wantNothingElseStored()
}

func TestTwoBallotsThatReachForOneCodeDoNotBothGetIt(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 2, withCodes)
	b.addCodes(0, 1).Want("204")
	b.beforeTheCommit(func() { testbed.Contains(t, b.cast("quick").Want("201").Body, `"code":"CODE-0"`) })
	testbed.Contains(t, b.cast("slow").Want("201").Body, `"code":null`)
}

// Codes are dealt one to a block, and a party takes several blocks.
func TestASeatComesWithItsCodeWhereverAFreeOneLies(t *testing.T) {
	t.Parallel()
	b := newSale(t, 8, withParties+withCodes+`, "waitlist": 1`)
	b.addCodes(0, 3).Want("204")
	var ids []string
	for i := range 3 {
		ids = append(ids, ballotOf(b.party(voter(i), 4)).ID)
	}
	b.confirm(voter(1), ids[1]).Want("200")
	b.revoke(voter(1)).Want("204")
	b.confirm(voter(2), ids[2]).Want("200")
	testbed.Equal(t, "events", b.typesOf(ids[1]), []string{"ballot.held", "ballot.seated", "ballot.revoked"})
	testbed.Equal(t, "events", b.typesOf(ids[2]), []string{"ballot.waiting", "ballot.held", "ballot.seated"})
	testbed.Equal(t, "codes_owed", b.read().CodesOwed, new(0))
}
