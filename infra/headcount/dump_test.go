package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
)

func TestDataTravelsFromDevToATableAndBack(t *testing.T) {
	t.Parallel()
	sh, address := devShell(t)
	dev := sh.dev(address)
	key := testbed.Bearer(strings.TrimSpace(sh.read(".headcount/api-key")))
	sale := "http://" + address + "/v1/polls/demo-sale"
	held := curl("PUT "+sale+"/ballot?voter=ann", `{"seats":2}`, key...)
	testbed.Contains(t, held, `"state":"held"`, `"seats":2`)
	receipt := parsed[struct{ ID string }](t, strings.TrimPrefix(held, "201 Created")).ID
	seated := strings.TrimPrefix(curl("POST "+sale+"/confirmations?voter=ann&receipt="+receipt, "", key...), "200 OK")
	testbed.Contains(t, seated, `"code":"TIX-`)
	curl("POST http://"+address+"/v1/counters/demo/visits?key=a", "")
	testbed.Contains(t, sh.fails("dump", "--dev", "."), "is using .headcount")
	dev.signal(os.Interrupt).exits(0)
	dump := sh.ok("dump", "--dev", ".headcount")

	s := testbed.New(t)
	production := shellOn(t, s)
	testbed.Contains(t, production.feed(dump, "restore", "-").exits(0).stdout.String(), "Restored ")
	testbed.Contains(t, s.Backend("GET /v1/polls/demo-sale/ballot?voter=ann", "").Body, strings.TrimSpace(seated))
	testbed.Contains(t, s.Backend("GET /v1/counters/demo/totals", "").Body, `"total":1,`)
	s.Backend("DELETE /v1/polls/coupons", "").Want("204")
	production.ok("dump", "-o", "dump.jsonl")
	testbed.Contains(t, production.fails("restore", "dump.jsonl"), "it is not empty")

	laptop, address := devShell(t)
	laptop.ok("restore", filepath.Join(production.dir, "dump.jsonl"), "--dev", ".headcount")
	testbed.Lacks(t, laptop.dev(address).stdout.String(), "/p/coupons")
	testbed.Contains(t, laptop.ok("polls", "export", "demo-sale"), receipt)
}

func TestRestoreMakesATableOnlyIfAskedAndOnlyForAWholeFile(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	s.Backend("PUT /v1/polls/p", `{"title":"T","capacity":1}`).Want("201")
	sh := shellOn(t, s)
	dump := sh.ok("dump")
	sh.write("whole", dump)
	sh.write("cut", dump[:strings.LastIndex(dump, `{"end"`)])

	sh = sh.with("HEADCOUNT_TABLE=" + s.Table() + "-copy")
	testbed.Contains(t, sh.fails("restore", "cut", "--create-table"), "cut: it is cut short", "Nothing was written")
	testbed.Contains(t, sh.fails("restore", "whole"), "does not exist", "--create-table")
	sh.ok("restore", "whole", "--create-table")
	testbed.Equal(t, "lines", strings.Count(sh.ok("dump"), "\n"), strings.Count(dump, "\n"))
	testbed.Contains(t, sh.fails("dump", "--dev", "nowhere"), "nowhere holds no data")
}

func TestRepairSaysWhatItCorrected(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	s.Backend("PUT /v1/polls/p", `{"title":"T","capacity":1}`).Want("201")
	var untaken []dynamo.Write
	for _, item := range s.Items() {
		untaken = append(untaken, dynamo.Write{Key: item.Key(), Put: item})
	}
	s.Backend("PUT /v1/polls/p/ballot?voter=ann", "").Want("201")
	testbed.Must(t, s.Apps[0].Table.WriteAll(t.Context(), untaken...))
	sh := shellOn(t, s)
	testbed.Contains(t, sh.ok("repair"), "Repaired poll p.", "Seats taken: 1 by its ballots, and 0 by its count.")
	testbed.Contains(t, sh.ok("repair", "--json"), `"writes": 0`)
	s.Backend("PUT /v1/polls/p/ballot?voter=bob", "").Want("409 poll_full")
}

func TestAFolderOfEachEarlierFormatDumpsAndRepairs(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"format-1", "format-2"} {
		old, address := devShell(t)
		old.oldFolder(format)
		restored, restoredAddress := devShell(t)
		restored.feed(old.ok("dump", "--dev", "."), "restore", "-", "--dev", ".").exits(0)
		restored.wantTheOldFolder(format, restoredAddress)
		old.ok("repair", "--dev", ".")
		old.wantTheOldFolder(format, address)
	}
}
