package stampede

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	client "headcount/infra/clients/go"
	"headcount/shared/poll"
)

// revocations is the most seats that are revoked to see the waiting list move.
const revocations = 10

// codes is enough for every seat, and for every voter who is promoted.
func (p Plan) codes() (codes []string) {
	for i := 0; p.Codes && i < p.Seats+revocations; i++ {
		codes = append(codes, fmt.Sprint("CODE-", i+1))
	}
	return codes
}

// checkDrop audits the waiting list and the codes. Then it revokes a few seats, and audits all of it again.
func (a *audit) checkDrop(ctx context.Context, ballots []poll.Receipt) error {
	holders := map[string]string{}
	if err := a.checkCodes(ctx, ballots, holders); err != nil {
		return err
	}
	line, err := a.checkLine(ctx)
	// After a difference, nobody knows what a revocation should do.
	if err != nil || len(line) == 0 || len(a.Differences)+len(a.found.kinds) > 0 {
		return err
	}
	a.Revoked = min(revocations, len(line), len(ballots))
	for i := range a.Revoked {
		leaver, next := holder(ballots[i]), holder(line[i])
		if err := a.poll.Revoke(context.WithoutCancel(ctx), leaver); err != nil {
			return fmt.Errorf("cannot revoke a seat: %w", err)
		}
		a.seated[next] = a.waiting[next]
		delete(a.seated, leaver)
		delete(a.waiting, next)
	}
	if ballots, err = a.checkSeats(ctx); err != nil {
		return err
	}
	if _, err := a.checkLine(ctx); err != nil {
		return err
	}
	return a.checkCodes(ctx, ballots, holders)
}

// checkLine holds the waiting list to the answers, and to the order in which they were given.
func (a *audit) checkLine(ctx context.Context) ([]poll.Receipt, error) {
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

// checkCodes finds one code for each seated voter, and one receipt for each code. It adds to holders, which has the
// receipt of each code that has been seen.
func (a *audit) checkCodes(ctx context.Context, ballots []poll.Receipt, holders map[string]string) (err error) {
	if !a.plan.Codes {
		return nil
	}
	for _, ballot := range ballots {
		voter := holder(ballot)
		if ballot.Code == nil {
			// Reading a ballot finishes a claim that was cut short.
			if ballot, err = a.poll.Ballot(ctx, voter); err != nil {
				return fmt.Errorf("cannot read a ballot: %w", err)
			}
		}
		switch code, toldOf := aws.ToString(ballot.Code), aws.ToString(a.seated[voter].Code); {
		case code == "":
			a.found.add("seated voters without a code", "such as "+voter)
		case toldOf != "" && toldOf != code:
			a.found.add("codes that changed", "such as that of "+voter)
		case holders[code] != "" && holders[code] != ballot.ID:
			a.found.add("codes that went to a second voter", "such as "+code)
		default:
			holders[code] = ballot.ID
		}
	}
	a.Codes = len(holders)
	listed := 0
	for code, err := range a.poll.Codes(ctx) {
		if err != nil {
			return fmt.Errorf("cannot read the codes: %w", err)
		}
		listed++
		if aws.ToString(code.Receipt) != holders[code.Code] {
			a.found.add("codes listed with the wrong receipt", "such as "+code.Code)
		}
	}
	a.expect("the number of codes listed", listed, len(a.plan.codes()))
	return nil
}
