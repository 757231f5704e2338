package stampede

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"headcount/infra/client"
	"headcount/shared/poll"
)

var options = []poll.Option{{ID: "a"}, {ID: "b"}, {ID: "c"}}

// Votes is the audit of a crowd on one poll.
type Votes struct {
	Sent  int `json:"sent"`
	Seats int `json:"seats"`
	// Seated and Refused are how many voters were told so.
	Seated      int      `json:"seated"`
	Refused     int      `json:"refused"`
	Stored      int      `json:"stored"`
	Differences []string `json:"differences"`
	Speed
}

func voterOf(caller int) string  { return fmt.Sprint("voter-", caller+1) }
func choiceOf(caller int) string { return options[caller%len(options)].ID }

func sendVoters(ctx context.Context, c *client.Client, id string, plan Plan) (_ *Votes, err error) {
	p, err := c.Poll(id)
	if err != nil {
		return nil, err
	}
	definition, err := json.Marshal(poll.Definition{Title: "Stampede", Capacity: plan.Seats, Options: options, WhenFull: poll.CloseWhenFull})
	if err != nil {
		return nil, err
	}
	defer cleanUp(ctx, "the poll "+id, p.Delete, &err)
	if _, err := p.Create(context.WithoutCancel(ctx), definition); err != nil {
		return nil, fmt.Errorf("cannot create the poll: %w", err)
	}

	answers, speed, err := release(ctx, plan.Voters, plan, func(ctx context.Context, caller int) (client.Reply[poll.Receipt], error) {
		return p.Cast(ctx, voterOf(caller), choiceOf(caller))
	})
	if err != nil {
		return nil, err
	}
	ballots, err := client.Collect(p.Ballots(ctx), 0)
	if err != nil {
		return nil, fmt.Errorf("cannot read the ballots: %w", err)
	}
	view, err := p.Read(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot read the poll: %w", err)
	}

	votes := &Votes{Sent: plan.Voters, Seats: plan.Seats, Stored: len(ballots), Speed: speed}
	var found findings
	seated := votes.hear(answers, &found)
	matchBallots(seated, ballots, &found)
	votes.Differences = append(found.list(), differ("the number of voters seated", votes.Seated, min(plan.Voters, plan.Seats))...)
	votes.Differences = append(votes.Differences, auditTallies(view, ballots, plan.Seats)...)
	return votes, nil
}

// hear counts the answers, and returns the ballot that each seated voter must have.
func (v *Votes) hear(answers []answer[poll.Receipt], found *findings) map[string]poll.Receipt {
	seated := map[string]poll.Receipt{}
	for caller, a := range answers {
		voter, choices := voterOf(caller), []string{choiceOf(caller)}
		switch {
		case client.Code(a.err) == poll.ErrFull.Code:
			v.Refused++
		case a.err != nil:
			found.add("ballots that failed", a.err.Error())
		default:
			v.Seated++
			seated[voter] = poll.Receipt{ID: a.Body.ID, Choices: choices}
			if a.Status != http.StatusCreated && a.Repeats == 0 {
				found.add("new voters told that they already had a seat", "such as "+voter)
			}
			if holder(a.Body) != voter || !slices.Equal(a.Body.Choices, choices) {
				found.add("receipts that are not for what was sent", "such as that of "+voter)
			}
		}
	}
	return seated
}

func holder(ballot poll.Receipt) string {
	if ballot.Voter == nil {
		return "an erased voter"
	}
	return *ballot.Voter
}

// matchBallots pairs each stored ballot with one voter who was told "seated".
func matchBallots(seated map[string]poll.Receipt, ballots []poll.Receipt, found *findings) {
	unmatched := maps.Clone(seated)
	for _, ballot := range ballots {
		voter := holder(ballot)
		told, wasSeated := seated[voter]
		switch _, first := unmatched[voter]; {
		case !wasSeated:
			found.add("ballots of voters who were not told that they had a seat", fmt.Sprintf("such as %q", voter))
		case !first:
			found.add("second ballots of one voter", "such as "+voter)
		case ballot.ID != told.ID || !slices.Equal(ballot.Choices, told.Choices):
			found.add("ballots that differ from their receipts", "such as that of "+voter)
		}
		delete(unmatched, voter)
	}
	for _, voter := range slices.Sorted(maps.Keys(unmatched)) {
		found.add("seated voters without a stored ballot", "such as "+voter)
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
	differences := slices.Concat(differ("the poll's taken", view.Taken, len(ballots)), differ("the poll's status", view.Status, status))
	for _, option := range options {
		differences = append(differences, differ("the tally of option "+option.ID, tallied[option.ID], cast[option.ID])...)
	}
	return differences
}
