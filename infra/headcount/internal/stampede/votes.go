package stampede

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	client "headcount/infra/clients/go"
	"headcount/shared/poll"
)

var options = []poll.Option{{ID: "a"}, {ID: "b"}, {ID: "c"}}

// Votes is the audit of a crowd on one poll.
type Votes struct {
	Sent  int `json:"sent"`
	Seats int `json:"seats"`
	// Seated, Waiting and Refused are how many voters were told so.
	Seated  int `json:"seated"`
	Waiting int `json:"waiting"`
	Refused int `json:"refused"`
	Stored  int `json:"stored"`
	// OvertakingMS is the longest time by which a voter was sent before one who fared better. It includes the
	// network and this machine's own delays, so it is reported and never judged.
	OvertakingMS int64 `json:"overtaking_ms"`
	// Revoked is how many seats were revoked afterwards, to see them go to the first in line.
	Revoked int `json:"revoked"`
	// Codes is how many different codes were handed out.
	Codes       int      `json:"codes"`
	Differences []string `json:"differences"`
	Speed
}

func voterOf(caller int) string  { return fmt.Sprint("voter-", caller+1) }
func choiceOf(caller int) string { return options[caller%len(options)].ID }

// told is what a voter who got a seat or a place must find stored.
type told struct {
	poll.Receipt
	sent, answered time.Duration
}

// audit is a poll, and what its voters were told.
type audit struct {
	Votes
	poll            client.Poll
	plan            Plan
	seated, waiting map[string]told
	found           findings
}

func sendVoters(ctx context.Context, c *client.Client, id string, plan Plan) (_ *Votes, err error) {
	p, err := c.Poll(id)
	if err != nil {
		return nil, err
	}
	a := &audit{poll: p, plan: plan, seated: map[string]told{}, waiting: map[string]told{}}
	defer cleanUp(ctx, "the poll "+id, p.Delete, &err)
	if err := a.create(ctx); err != nil {
		return nil, fmt.Errorf("cannot create the poll: %w", err)
	}
	cast := func(ctx context.Context, caller int) (client.Reply[poll.Receipt], error) {
		return p.Cast(ctx, voterOf(caller), choiceOf(caller))
	}
	answers, speed, err := release(ctx, plan.Voters, plan, cast)
	if err != nil {
		return nil, err
	}
	a.Votes = Votes{Sent: plan.Voters, Seats: plan.Seats, OvertakingMS: overtaking(answers).Milliseconds(), Speed: speed}
	a.hear(answers)
	ballots, err := a.checkSeats(ctx)
	if err == nil && (plan.Waitlist > 0 || plan.Codes) {
		err = a.checkDrop(ctx, ballots)
	}
	if err != nil {
		return nil, err
	}
	a.Differences = append(a.found.list(), a.Differences...)
	return &a.Votes, nil
}

func (a *audit) create(ctx context.Context) error {
	definition, err := json.Marshal(poll.Definition{
		Title: "Stampede", Capacity: a.plan.Seats, Options: options, WhenFull: poll.CloseWhenFull,
		Waitlist: a.plan.Waitlist, Codes: a.plan.Codes,
	})
	if err != nil {
		return err
	}
	// A write that was cut off could land after the clean-up.
	ctx = context.WithoutCancel(ctx)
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

func outcomeOf(a answer[poll.Receipt]) outcome {
	switch {
	case client.Code(a.err) == poll.ErrFull.Code:
		return refused
	case a.err != nil:
		return failed
	case a.Status == http.StatusAccepted:
		return waiting
	}
	return seated
}

func overtaking(answers []answer[poll.Receipt]) (longest time.Duration) {
	for _, line := range []outcome{seated, waiting} {
		lastAhead, firstBehind := time.Duration(0), time.Duration(math.MaxInt64)
		for _, a := range answers {
			if fared := outcomeOf(a); fared <= line {
				lastAhead = max(lastAhead, a.sent)
			} else if fared != failed {
				firstBehind = min(firstBehind, a.sent)
			}
		}
		longest = max(longest, lastAhead-firstBehind)
	}
	return longest
}

// hear counts the answers, and notes what each voter must find stored.
func (a *audit) hear(answers []answer[poll.Receipt]) {
	for caller, heard := range answers {
		voter, choices := voterOf(caller), []string{choiceOf(caller)}
		expected := told{heard.Body, heard.sent, heard.answered}
		expected.Choices = choices
		switch outcomeOf(heard) {
		case refused:
			a.Refused++
			continue
		case failed:
			a.found.add("ballots that failed", heard.err.Error())
			continue
		case waiting:
			a.waiting[voter] = expected
		case seated:
			a.seated[voter] = expected
			if heard.Status != http.StatusCreated && heard.Repeats == 0 {
				a.found.add("new voters told that they already had a seat", "such as "+voter)
			}
		}
		if holder(heard.Body) != voter || !slices.Equal(heard.Body.Choices, choices) {
			a.found.add("receipts that are not for what was sent", "such as that of "+voter)
		}
	}
	a.Seated, a.Waiting = len(a.seated), len(a.waiting)
	a.expect("the number of voters seated", a.Seated, min(a.Sent, a.Seats))
	a.expect("the number of voters who wait", a.Waiting, min(max(0, a.Sent-a.Seats), a.plan.Waitlist))
}

func (a *audit) expect(what string, got, want int) {
	a.Differences = append(a.Differences, differ(what, got, want)...)
}

// checkSeats holds the stored ballots to the answers, and the poll's own figures to the ballots.
func (a *audit) checkSeats(ctx context.Context) ([]poll.Receipt, error) {
	ballots, err := client.Collect(a.poll.Ballots(ctx), 0)
	if err != nil {
		return nil, fmt.Errorf("cannot read the ballots: %w", err)
	}
	view, err := a.poll.Read(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot read the poll: %w", err)
	}
	a.Stored = len(ballots)
	a.match(a.seated, ballots,
		"ballots of voters who were not told that they had a seat", "seated voters without a stored ballot")
	a.Differences = append(a.Differences, auditTallies(view, ballots, a.Seats)...)
	a.expect("the poll's waiting", view.Waiting, len(a.waiting))
	return ballots, nil
}

func holder(ballot poll.Receipt) string {
	if ballot.Voter == nil {
		return "an erased voter"
	}
	return *ballot.Voter
}

// match pairs each stored ballot with one voter who was told of it. The last two arguments name the findings for a
// ballot without such a voter, and for a voter without a ballot.
func (a *audit) match(voters map[string]told, ballots []poll.Receipt, untold, unstored string) {
	unmatched := maps.Clone(voters)
	for _, ballot := range ballots {
		voter := holder(ballot)
		expected, wasTold := voters[voter]
		switch _, first := unmatched[voter]; {
		case !wasTold:
			a.found.add(untold, fmt.Sprintf("such as %q", voter))
		case !first:
			a.found.add("second ballots of one voter", "such as "+voter)
		case ballot.ID != expected.ID || !slices.Equal(ballot.Choices, expected.Choices):
			a.found.add("ballots that differ from their receipts", "such as that of "+voter)
		}
		delete(unmatched, voter)
	}
	for _, voter := range slices.Sorted(maps.Keys(unmatched)) {
		a.found.add(unstored, "such as "+voter)
	}
}

// auditTallies holds what the poll says of itself to its ballots.
func auditTallies(view poll.View, ballots []poll.Receipt, seats int) []string {
	cast, tallied := map[string]int{}, map[string]int{}
	for _, ballot := range ballots {
		for _, choice := range ballot.Choices {
			cast[choice]++
		}
	}
	for _, option := range view.Options {
		tallied[option.ID] = option.Votes
	}
	status := poll.Open
	if len(ballots) >= seats {
		status = poll.Full
	}
	differences := differ("the poll's taken", view.Taken, len(ballots))
	differences = append(differences, differ("the poll's status", view.Status, status)...)
	for _, option := range options {
		id := option.ID
		differences = append(differences, differ("the tally of option "+id, tallied[id], cast[id])...)
	}
	return differences
}
