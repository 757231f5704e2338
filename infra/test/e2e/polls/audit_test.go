package polls_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
)

func (b booth) revoke(voter string) testbed.Response {
	return b.forVoter("POST", "/revocations", voter, "")
}

func (b booth) attempt(voter string) testbed.Response {
	return b.forVoter("GET", "/attempt", voter, "")
}

// addCodes uploads the codes with the numbers from first up to end.
func (b booth) addCodes(first, end int) testbed.Response {
	var codes []string
	for i := first; i < end; i++ {
		codes = append(codes, fmt.Sprint("CODE-", i))
	}
	return b.Backend("POST "+b.path+"/codes", asJSON(map[string]any{"codes": codes}))
}

// codes maps each uploaded code to its receipt, or to nothing while it is free.
func (b booth) codes() map[string]string {
	b.T.Helper()
	all := map[string]string{}
	for cursor := ""; ; {
		page := testbed.Decode[codePage](b.Backend("GET "+b.path+"/codes?limit=400&cursor="+cursor, ""))
		for _, code := range page.Codes {
			all[code.Code] = code.Receipt
		}
		cursor = page.Next
		if cursor == "" {
			return all
		}
	}
}

func (b booth) waitlist(limit int) []receipt { return b.list("/waitlist", limit) }

func votersOf(ballots []receipt) (voters []string) {
	for _, ballot := range ballots {
		voters = append(voters, *ballot.Voter)
	}
	return voters
}

func attribute[T any](b booth, item dynamo.Item, name string) (value T) {
	if stored, ok := item[name]; ok {
		testbed.Must(b.T, attributevalue.Unmarshal(stored, &value))
	}
	return value
}

// events reads the poll's events from the outbox, by receipt and in order of sequence.
func (b booth) events() map[string][]event {
	events := map[string][]event{}
	for _, item := range b.Items() {
		if !strings.HasPrefix(item.Key().PK, "outbox") {
			continue
		}
		var e event
		testbed.Must(b.T, json.Unmarshal([]byte(attribute[string](b, item, "body")), &e))
		if e.Data.Poll == b.id() {
			events[e.Data.Ballot.ID] = append(events[e.Data.Ballot.ID], e)
		}
	}
	for _, story := range events {
		slices.SortFunc(story, func(a, b event) int { return a.Data.Sequence - b.Data.Sequence })
	}
	return events
}

// auditDrop is audit, and checks too that the list, the codes and the events agree with the ballots, and that no seat
// is owed to anyone who waits.
func (b booth) auditDrop() {
	b.T.Helper()
	view := b.read()
	b.audit(view.Taken)
	seated, waiting := b.ballots(1000), b.waitlist(1000)
	testbed.Equal(b.T, "waiting", view.Waiting, len(waiting))
	for _, ballot := range waiting {
		fits := !slices.ContainsFunc(view.Options, func(o optionView) bool {
			return o.ID == ballot.Choices[0] && o.Capacity > 0 && o.Votes == o.Capacity
		})
		if view.Status == "open" && fits {
			b.T.Errorf("%s waits although a seat is free", *ballot.Voter)
		}
	}
	if view.Codes {
		b.auditCodes(seated)
	}
	if view.Notify {
		b.auditEvents(append(seated, waiting...))
	}
}

func (b booth) auditCodes(seated []receipt) {
	b.T.Helper()
	codes := b.codes()
	holders := slices.Sorted(maps.Values(codes))
	anyFree := slices.Contains(holders, "")
	if holders = slices.DeleteFunc(holders,
		func(id string) bool { return id == "" }); len(slices.Compact(slices.Clone(holders))) != len(holders) {
		b.T.Error("a receipt has two codes")
	}
	for _, ballot := range seated {
		if ballot.Code != nil {
			testbed.Equal(b.T, "the holder of "+*ballot.Code, codes[*ballot.Code], ballot.ID)
		} else if anyFree && ballot.Voter != nil {
			b.T.Errorf("%s has no code although one is free", *ballot.Voter)
		}
	}
}

// auditEvents checks that each receipt's events have no gap and no repeat, and that the last says what is stored.
func (b booth) auditEvents(stored []receipt) {
	b.T.Helper()
	events := b.events()
	for id, story := range events {
		for i, e := range story {
			testbed.Equal(b.T, "the sequence of "+id, e.Data.Sequence, i+1)
		}
	}
	for _, ballot := range stored {
		story := events[ballot.ID]
		if len(story) == 0 {
			b.T.Errorf("ballot %s has no event", ballot.ID)
			continue
		}
		last := story[len(story)-1]
		told := last.Data.Ballot
		told.Voter, told.Position = ballot.Voter, ballot.Position
		testbed.Equal(b.T, "the last event's ballot", told, ballot)
		if last.Type == "ballot.withdrawn" || last.Type == "ballot.revoked" {
			b.T.Errorf("ballot %s is stored, and its last event is %s", ballot.ID, last.Type)
		}
	}
}
