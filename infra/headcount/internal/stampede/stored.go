package stampede

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"headcount/client"
)

// codes is enough for every seat, and for every voter who is promoted.
func (p Plan) codes() (codes []string) {
	for i := 0; p.Codes && i < p.Seats+revocations; i++ {
		codes = append(codes, fmt.Sprint("CODE-", i+1))
	}
	return codes
}

// checkStored holds all that the poll stores to what its voters were told, and returns the ballots that have seats and
// those that wait.
func (a *audit) checkStored(ctx context.Context) (ballots, line []client.Ballot, err error) {
	if ballots, err = client.Collect(a.poll.Ballots(ctx, client.BallotFilter{}), 0); err != nil {
		return nil, nil, fmt.Errorf("cannot read the ballots: %w", err)
	}
	view, err := a.poll.Read(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the poll: %w", err)
	}
	a.match(a.seated, ballots,
		"ballots of voters who were not told that they had a seat", "seated voters without a stored ballot")
	a.checkTallies(view, ballots)
	if line, err = a.checkLine(ctx); err != nil {
		return nil, nil, err
	}
	return ballots, line, a.checkCodes(ctx, ballots)
}

func holder(ballot client.Ballot) string {
	if ballot.Voter == nil {
		return "an erased voter"
	}
	return *ballot.Voter
}

// match pairs each stored ballot with one voter who was told of it. The last two arguments name the findings for a
// ballot without such a voter, and for a voter without a ballot.
func (a *audit) match(voters map[string]told, ballots []client.Ballot, untold, unstored string) {
	unmatched := maps.Clone(voters)
	for _, ballot := range ballots {
		voter := holder(ballot)
		expected, wasTold := voters[voter]
		switch _, first := unmatched[voter]; {
		case !wasTold:
			a.found.add(untold, fmt.Sprintf("such as %q", voter))
		case !first:
			a.found.add("second ballots of one voter", "such as "+voter)
		case !expected.matches(ballot):
			a.found.add("ballots that differ from their receipts", "such as that of "+voter)
		}
		delete(unmatched, voter)
	}
	for _, voter := range slices.Sorted(maps.Keys(unmatched)) {
		a.found.add(unstored, "such as "+voter)
	}
}

// checkTallies holds what the poll says of itself to its ballots.
func (a *audit) checkTallies(view client.View, ballots []client.Ballot) {
	a.Stored, a.Taken = len(ballots), 0
	held, cast, tallied := 0, map[string]int{}, map[string]int{}
	for _, ballot := range ballots {
		a.Taken += seatsOn(ballot)
		if ballot.State == string(client.Held) {
			held += seatsOn(ballot)
		}
		for _, choice := range ballot.Choices {
			cast[choice] += seatsOn(ballot)
		}
	}
	for _, option := range view.Options {
		tallied[option.ID] = option.Votes
	}
	status := client.Open
	if a.Taken >= a.Seats {
		status = client.Full
	}
	a.Differences = append(a.Differences, differ("the poll's status", view.Status, status)...)
	a.expect("the poll's taken", view.Taken, a.Taken)
	a.expect("the poll's held", view.Held, held)
	a.expect("the poll's waiting", view.Waiting, len(a.waiting))
	for _, option := range options {
		a.expect("the tally of option "+option.ID, tallied[option.ID], cast[option.ID])
	}
}

// checkLine holds the waiting list to the answers, and to the order in which they were given.
func (a *audit) checkLine(ctx context.Context) ([]client.Ballot, error) {
	if a.plan.Waitlist == 0 {
		return nil, nil
	}
	line, err := client.Collect(a.poll.Waitlist(ctx), 0)
	if err != nil {
		return nil, fmt.Errorf("cannot read the waiting list: %w", err)
	}
	a.match(a.waiting, line, "places of voters who were not told to wait", "waiting voters without a stored place")
	var lastSent time.Duration
	for _, ballot := range line {
		voter, wasTold := a.waiting[holder(ballot)]
		if wasTold && voter.answered < lastSent {
			a.found.add("voters in line behind one who was sent after their answer", "such as "+holder(ballot))
		}
		lastSent = max(lastSent, voter.sent)
	}
	return line, nil
}

// checkCodes finds one code for each seated voter, none for a hold, and one receipt for each code.
func (a *audit) checkCodes(ctx context.Context, ballots []client.Ballot) (err error) {
	if !a.plan.Codes {
		return nil
	}
	for _, ballot := range ballots {
		voter := holder(ballot)
		if ballot.State == string(client.Held) {
			if ballot.Code.Text != "" {
				a.found.add("holds with a code", "such as that of "+voter)
			}
			continue
		}
		if ballot.Code.Text == "" {
			// Reading a ballot finishes a claim that was cut short.
			if ballot, err = client.Value(a.poll.Ballot(ctx, voter)); err != nil {
				return fmt.Errorf("cannot read a ballot: %w", err)
			}
		}
		switch code, toldOf := ballot.Code.Text, a.seated[voter].Code.Text; {
		case code == "":
			a.found.add("seated voters without a code", "such as "+voter)
		case toldOf != "" && toldOf != code:
			a.found.add("codes that changed", "such as that of "+voter)
		case a.receiptOf[code] != "" && a.receiptOf[code] != ballot.ID:
			a.found.add("codes that went to a second voter", "such as "+code)
		default:
			a.receiptOf[code] = ballot.ID
		}
	}
	a.Codes = len(a.receiptOf)
	listed := 0
	for code, err := range a.poll.Codes(ctx) {
		if err != nil {
			return fmt.Errorf("cannot read the codes: %w", err)
		}
		listed++
		if *cmp.Or(code.Receipt, new("")) != a.receiptOf[code.Code] {
			a.found.add("codes listed with the wrong receipt", "such as "+code.Code)
		}
	}
	a.expect("the number of codes listed", listed, len(a.plan.codes()))
	return nil
}
