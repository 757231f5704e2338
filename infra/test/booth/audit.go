package booth

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
)

func attribute[T any](b Poll, item dynamo.Item, name string) (value T) {
	if stored, ok := item[name]; ok {
		testbed.Must(b.T, attributevalue.Unmarshal(stored, &value))
	}
	return value
}

// Events reads the poll's events from the outbox, by receipt and in order of sequence.
func (b Poll) Events() map[string][]Event {
	events := map[string][]Event{}
	for _, item := range b.Items() {
		if !strings.HasPrefix(item.Key().PK, "outbox") || item["body"] == nil {
			continue
		}
		var e Event
		testbed.Must(b.T, json.Unmarshal([]byte(attribute[string](b, item, "body")), &e))
		if e.Data.Poll == b.ID() {
			events[e.Data.Ballot.ID] = append(events[e.Data.Ballot.ID], e)
		}
	}
	for _, story := range events {
		slices.SortFunc(story, func(a, b Event) int { return a.Data.Sequence - b.Data.Sequence })
	}
	return events
}

func TypesIn(story []Event) (types []string) {
	for _, e := range story {
		types = append(types, e.Type)
	}
	return types
}

// Audit checks that the ballots and the tally agree and are within their capacities, and returns the votes.
func (b Poll) Audit(taken int) Votes {
	b.T.Helper()
	b.Dynamo.Intercept(nil)
	view := b.Read()
	cast, tallied, seats, onHold := Votes{}, Votes{}, 0, 0
	for _, ballot := range b.Ballots(1000) {
		if seats += ballot.Size(); ballot.State == Held {
			onHold += ballot.Size()
		}
		for _, choice := range ballot.Choices {
			cast[choice] += ballot.Size()
		}
	}
	testbed.Equal(b.T, "taken, the ballots' seats, and held", []int{view.Taken, seats, view.Held},
		[]int{taken, taken, onHold})
	if taken > view.Capacity {
		b.T.Errorf("%d of %d seats are taken", taken, view.Capacity)
	}
	for _, option := range view.Options {
		if tallied[option.ID] = option.Votes; option.Capacity > 0 && option.Votes > option.Capacity {
			b.T.Errorf("option %+v is oversold", option)
		}
	}
	for _, slot := range view.Slots {
		tallied[slot.Start.Format(time.RFC3339)] = slot.Available
	}
	maps.DeleteFunc(tallied, func(_ string, n int) bool { return n == 0 })
	testbed.Equal(b.T, "tally", tallied, cast)
	return tallied
}

// AuditDrop is Audit, and checks too that the list, the codes and the events agree with the ballots, and that no seat
// is owed to anyone who waits. It runs the tasks that are due first.
func (b Poll) AuditDrop() {
	b.T.Helper()
	b.Dynamo.Intercept(nil)
	b.RunTasks()
	view := b.Read()
	b.Audit(view.Taken)
	ballots, inLine := b.Ballots(1000), b.Waitlist(1000)
	testbed.Equal(b.T, "waiting", view.Waiting, len(inLine))
	for _, ballot := range inLine {
		lacksRoom := func(o OptionView) bool {
			return slices.Contains(ballot.Choices, o.ID) && o.Capacity > 0 && o.Votes+ballot.Size() > o.Capacity
		}
		if view.Status == "open" && view.Taken+ballot.Size() <= view.Capacity &&
			!slices.ContainsFunc(view.Options, lacksRoom) {
			b.T.Errorf("%s waits although a seat is free", *ballot.Voter)
		}
	}
	if view.Codes {
		b.auditCodes(ballots)
	}
	if view.Notify {
		b.auditEvents(append(ballots, inLine...))
	}
}

func (b Poll) auditCodes(ballots []Receipt) {
	b.T.Helper()
	codes, free, owed := b.Codes(), 0, 0
	given, events := map[string]string{}, b.Events()
	for code, holder := range codes {
		switch types := TypesIn(events[holder]); {
		case holder == "":
			free++
		case given[holder] != "":
			b.T.Errorf("receipt %s has %s and %s", holder, code, given[holder])
		case types != nil && !slices.Contains(types, "ballot.seated"):
			b.T.Errorf("%s went to a receipt whose events are %v", code, types)
		}
		given[holder] = code
	}
	for _, ballot := range ballots {
		testbed.Equal(b.T, "the code of "+ballot.ID, *cmp.Or(ballot.Code, new("")), given[ballot.ID])
		if ballot.Code == nil && ballot.State == Seated && ballot.Voter != nil {
			owed++
		}
	}
	if free > 0 && owed > 0 {
		b.T.Errorf("%d voters have no code although %d are free", owed, free)
	}
	b.Advance(time.Second)
	view := b.Read()
	b.Advance(-time.Second)
	testbed.Equal(b.T, "codes_free and codes_owed", []*int{view.CodesFree, view.CodesOwed}, []*int{&free, &owed})
}

// follows lists the states to which a receipt's next event may lead. A change leaves the state as it is.
var follows = map[string][]string{
	"":      {Waiting, Held, Seated},
	Waiting: {Held, Seated, Withdrawn, Released, Revoked},
	Held:    {Seated, Withdrawn, Released, Revoked, Expired},
	Seated:  {Withdrawn, Released, Revoked},
}

// auditEvents checks that each receipt's events tell a possible story, whose end is what is stored.
func (b Poll) auditEvents(stored []Receipt) {
	b.T.Helper()
	events := b.Events()
	for id, story := range events {
		was, sequence := "", 0
		for _, e := range story {
			is := e.Data.Ballot.State
			changed := e.Type == "ballot.changed" && is == was && follows[is] != nil
			if e.Data.Sequence <= sequence || !changed && (e.Type != "ballot."+is || !slices.Contains(follows[was], is)) {
				b.T.Errorf("receipt %s was %q at %d, and then has %+v, among %v", id, was, sequence, e, TypesIn(story))
			}
			was, sequence = is, e.Data.Sequence
		}
	}
	for _, ballot := range stored {
		story := events[ballot.ID]
		if len(story) == 0 {
			b.T.Errorf("ballot %s has no event", ballot.ID)
			continue
		}
		told := story[len(story)-1].Data.Ballot
		if told.Position = ballot.Position; ballot.Voter == nil {
			told.Voter, told.Name = nil, ""
		}
		testbed.Equal(b.T, "the last event's ballot", told, ballot)
	}
}

// AuditEndings checks that a receipt which is gone has an event that says so. Only an erasure from the list has none.
func (b Poll) AuditEndings() {
	b.T.Helper()
	events := b.Events()
	for _, ballot := range append(b.Ballots(1000), b.Waitlist(1000)...) {
		delete(events, ballot.ID)
	}
	for id, story := range events {
		if last := story[len(story)-1].Data.Ballot; last.State == Held || last.State == Seated {
			b.T.Errorf("receipt %s is gone, and its events are %v", id, TypesIn(story))
		}
	}
}
