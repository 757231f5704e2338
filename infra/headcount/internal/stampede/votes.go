package stampede

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"headcount/client"
)

var options = []client.Option{{ID: "a"}, {ID: "b"}, {ID: "c"}}

// Votes is the audit of a crowd on one poll.
type Votes struct {
	Sent  int `json:"sent"`
	Seats int `json:"seats"`
	// Seated, Waiting and Refused are how many voters were told so.
	Seated  int `json:"seated"`
	Waiting int `json:"waiting"`
	Refused int `json:"refused"`
	// Stored is the ballots that have seats at the end, and Taken their seats.
	Stored int `json:"stored"`
	Taken  int `json:"taken"`
	// OvertakingMS is the longest time by which a voter was sent before one who fared better. It includes the
	// network and this machine's own delays, so it is reported and never judged.
	OvertakingMS int64 `json:"overtaking_ms"`
	// Revoked is how many seats were revoked afterwards, to see them go to the first in line.
	Revoked int `json:"revoked"`
	// Promoted is how many who waited got seats.
	Promoted int    `json:"promoted"`
	Holds    *Holds `json:"holds,omitempty"`
	// Codes is how many different codes were handed out.
	Codes       int      `json:"codes"`
	Differences []string `json:"differences"`
	Speed
}

func voterOf(caller int) string  { return fmt.Sprint("voter-", caller+1) }
func choiceOf(caller int) string { return options[caller%len(options)].ID }

// seatsOf gives every option parties of every size. It is 0, which the request leaves out, if the poll has no parties.
func (p Plan) seatsOf(caller int) int {
	if p.MaxSeats <= 1 {
		return 0
	}
	return 1 + caller/len(options)%p.MaxSeats
}

func seatsOn(ballot client.Ballot) int { return max(ballot.Seats, 1) }

// told is what a voter who got a seat or a place must find stored.
type told struct {
	client.Ballot
	sent, answered time.Duration
}

// audit is a poll, and what its voters were told.
type audit struct {
	Votes
	poll            client.Poll
	plan            Plan
	seated, waiting map[string]told
	// receiptOf has the receipt of each code that has been seen.
	receiptOf map[string]string
	found     findings
}

func sendVoters(ctx context.Context, c *client.Client, id string, plan Plan) (_ *Votes, err error) {
	a := &audit{
		poll: c.Poll(id), plan: plan, seated: map[string]told{}, waiting: map[string]told{}, receiptOf: map[string]string{},
	}
	defer cleanUp(ctx, "the poll "+id, a.poll.Delete, &err)
	if err := a.create(ctx); err != nil {
		return nil, fmt.Errorf("cannot create the poll: %w", err)
	}
	cast := func(ctx context.Context, caller int) (client.Result[client.Ballot], error) {
		ballot := client.Cast{Choices: []string{choiceOf(caller)}, Seats: plan.seatsOf(caller)}
		return a.poll.Cast(ctx, voterOf(caller), ballot)
	}
	start := time.Now()
	answers, speed, err := sendCrowd(ctx, plan.Voters, plan, cast)
	if err != nil {
		return nil, err
	}
	a.Votes = Votes{Sent: plan.Voters, Seats: plan.Seats, OvertakingMS: a.overtaking(answers).Milliseconds(), Speed: speed}
	a.hear(answers)
	ballots, line, err := a.checkStored(ctx)
	switch {
	case err != nil:
	case plan.HoldSeconds > 0:
		err = a.sell(ctx, start, ballots, line)
	case len(line) > 0:
		err = a.revoke(ctx, ballots, line)
	}
	if err != nil {
		return nil, err
	}
	a.Differences = append(a.found.list(), a.Differences...)
	return &a.Votes, nil
}

func (a *audit) create(ctx context.Context) error {
	// A write that was cut off could land after the clean-up.
	ctx = context.WithoutCancel(ctx)
	definition := client.Definition{
		Title: "Stampede", Capacity: a.plan.Seats, Options: options, Waitlist: a.plan.Waitlist, Codes: a.plan.Codes,
		HoldSeconds: a.plan.HoldSeconds,
	}
	if a.plan.MaxSeats > 1 {
		definition.MaxSeats = a.plan.MaxSeats
	}
	if _, err := a.poll.Create(ctx, definition); err != nil {
		return err
	}
	return a.poll.AddCodes(ctx, a.plan.codes(), nil)
}

// outcome is how a voter fared. Of the first three, an earlier one is the better.
type outcome int

const (
	seated outcome = iota
	waiting
	refused
	failed
)

func outcomeOf(a answer[client.Ballot]) outcome {
	switch {
	case a.Outcome == client.PollFull || a.Outcome == client.NotEnoughSeats:
		return refused
	case a.failure() != nil:
		return failed
	case a.Outcome == client.Waiting:
		return waiting
	}
	return seated
}

// overtaking leaves out a smaller party that passes a larger one, since it may fit where that does not.
func (a *audit) overtaking(answers []answer[client.Ballot]) (longest time.Duration) {
	for size := range max(a.plan.MaxSeats, 1) + 1 {
		for _, line := range []outcome{seated, waiting} {
			lastAhead, firstBehind := time.Duration(0), time.Duration(math.MaxInt64)
			for caller, heard := range answers {
				switch fared, seats := outcomeOf(heard), a.plan.seatsOf(caller); {
				case fared <= line && seats >= size:
					lastAhead = max(lastAhead, heard.sent)
				case fared > line && fared != failed && seats == size:
					firstBehind = min(firstBehind, heard.sent)
				}
			}
			longest = max(longest, lastAhead-firstBehind)
		}
	}
	return longest
}

// hear counts the answers, and notes what each voter must find stored.
func (a *audit) hear(answers []answer[client.Ballot]) {
	smallestLeftOut := math.MaxInt
	for caller, heard := range answers {
		voter, fared := voterOf(caller), outcomeOf(heard)
		expected := told{heard.Value, heard.sent, heard.answered}
		expected.Choices, expected.Seats = []string{choiceOf(caller)}, a.plan.seatsOf(caller)
		if fared != seated {
			smallestLeftOut = min(smallestLeftOut, seatsOn(expected.Ballot))
		}
		switch fared {
		case refused:
			a.Refused++
			continue
		case failed:
			a.found.add("ballots that failed", heard.failure().Error())
			continue
		case waiting:
			a.waiting[voter] = expected
		case seated:
			expected.State = string(client.Seated)
			if a.plan.HoldSeconds > 0 {
				expected.State = string(client.Held)
			}
			a.seated[voter] = expected
			if !heard.Created && heard.Repeats == 0 {
				a.found.add("new voters told that they already had a seat", "such as "+voter)
			}
		}
		if holder(heard.Value) != voter || !expected.matches(heard.Value) {
			a.found.add("receipts that are not for what was sent", "such as that of "+voter)
		}
	}
	a.Seated, a.Waiting = len(a.seated), len(a.waiting)
	// No seat came free during the rush, so whoever fits now would have fitted when they were answered.
	if free := a.free(); free < 0 || smallestLeftOut <= free {
		a.expect("the number of seats given out", a.Seats-free, a.Seats)
	}
	a.expect("the number of voters who wait", a.Waiting, min(a.Sent-a.Seated, a.plan.Waitlist))
}

func (t told) matches(ballot client.Ballot) bool {
	return ballot.ID == t.ID && ballot.State == t.State && seatsOn(ballot) == seatsOn(t.Ballot) &&
		slices.Equal(ballot.Choices, t.Choices)
}

// free is the seats that nobody has been told of.
func (a *audit) free() int {
	free := a.Seats
	for _, voter := range a.seated {
		free -= seatsOn(voter.Ballot)
	}
	return free
}

func (a *audit) expect(what string, got, want int) {
	a.Differences = append(a.Differences, differ(what, got, want)...)
}

// hasDifferences means that nobody knows what a further step should do.
func (a *audit) hasDifferences() bool { return len(a.Differences)+len(a.found.kinds) > 0 }
