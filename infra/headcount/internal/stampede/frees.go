package stampede

import (
	"context"
	"fmt"
	"math"
	"time"

	"headcount/client"
)

const (
	// revocations is the most ballots that are revoked to see the waiting list move.
	revocations = 10
	// expiryLag is how long after its expiry a deployment may take to free a hold's seats.
	expiryLag = 90 * time.Second
	linePause = 500 * time.Millisecond
)

// Holds is how a sale's holds ended.
type Holds struct {
	Confirmed int `json:"confirmed"`
	Released  int `json:"released"`
	Expired   int `json:"expired"`
}

// revoke frees a few seats, and audits who gets them.
func (a *audit) revoke(ctx context.Context, ballots, line []client.Ballot) error {
	if a.hasDifferences() {
		return nil
	}
	a.Revoked = min(revocations, len(line), len(ballots))
	for _, ballot := range ballots[:a.Revoked] {
		if err := a.poll.Revoke(context.WithoutCancel(ctx), holder(ballot)); err != nil {
			return fmt.Errorf("cannot revoke a seat: %w", err)
		}
		delete(a.seated, holder(ballot))
	}
	return a.followLine(ctx, line, a.plan.Settle)
}

// sell ends every hold of a rush that began at start. Of ten buyers two never pay, one cancels and seven pay, as do all
// who are promoted.
func (a *audit) sell(ctx context.Context, start time.Time, ballots, line []client.Ballot) error {
	hold := time.Duration(a.plan.HoldSeconds) * time.Second
	a.Holds = &Holds{}
	var unpaid, cancelled, paid []client.Ballot
	for i, ballot := range ballots {
		switch i % 10 {
		case 0, 5:
			unpaid = append(unpaid, ballot)
		case 1:
			cancelled = append(cancelled, ballot)
		default:
			paid = append(paid, ballot)
		}
	}
	if !a.hasDifferences() {
		if err := a.confirm(ctx, paid); err != nil {
			return err
		}
	}
	// Once a hold may have expired, a difference proves nothing.
	if took := time.Since(start); took >= hold {
		return fmt.Errorf("the rush and the payments took %.0f s, so holds may have expired among them; "+
			"raise --hold-seconds to about %.0f", took.Seconds(), math.Ceil(2*took.Seconds()))
	}
	if a.hasDifferences() {
		return nil
	}
	released, err := onEach(ctx, a, cancelled, a.poll.Release)
	if err != nil {
		return err
	}
	for i, heard := range released {
		delete(a.seated, holder(cancelled[i]))
		a.tally(&a.Holds.Released, heard.Outcome == client.OK, "releases that failed", heard.failure())
	}
	for _, ballot := range unpaid {
		delete(a.seated, holder(ballot))
	}
	if err := a.followLine(ctx, line, hold+expiryLag); err != nil {
		return err
	}
	late, err := onEach(ctx, a, unpaid, a.pay)
	for _, heard := range late {
		a.tally(&a.Holds.Expired, heard.Outcome == client.HoldExpired,
			"late payments that were not told hold_expired", heard.failure())
	}
	return err
}

// onEach makes one call for each receipt, all at once.
func onEach[T any](
	ctx context.Context, a *audit, ballots []client.Ballot,
	call func(ctx context.Context, voter, receipt string) (client.Result[T], error),
) ([]answer[T], error) {
	if len(ballots) == 0 {
		return nil, nil
	}
	ask := func(ctx context.Context, i int) (client.Result[T], error) {
		return call(ctx, holder(ballots[i]), ballots[i].ID)
	}
	answers, _, err := sendCrowd(ctx, len(ballots), Plan{AtOnce: a.plan.AtOnce}, ask)
	return answers, err
}

// tally counts an answer that is as expected, and notes any other as a finding.
func (a *audit) tally(count *int, expected bool, kind string, failure error) {
	switch {
	case expected:
		*count++
	case failure != nil:
		a.found.add(kind, failure.Error())
	default:
		a.found.add(kind, "it was answered as a success")
	}
}

func (a *audit) pay(ctx context.Context, voter, receipt string) (client.Result[client.Ballot], error) {
	return a.poll.Confirm(ctx, voter, receipt, "")
}

func (a *audit) confirm(ctx context.Context, ballots []client.Ballot) error {
	answers, err := onEach(ctx, a, ballots, a.pay)
	for i, heard := range answers {
		voter := a.seated[holder(ballots[i])]
		voter.State, voter.Code = string(client.Seated), heard.Value.Code
		a.seated[holder(ballots[i])] = voter
		a.tally(&a.Holds.Confirmed, heard.Outcome == client.Seated, "payments that got no seat", heard.failure())
	}
	return err
}

// followLine watches seats that came free go to those who wait, for as long as patience allows. Then it audits all that
// is stored again. line is the waiting list from before any seat came free.
func (a *audit) followLine(ctx context.Context, line []client.Ballot, patience time.Duration) error {
	sleep := a.plan.Sleep
	if sleep == nil {
		sleep = time.Sleep
	}
	for waited := time.Duration(0); ; waited += linePause {
		if err := a.notePromotions(ctx, line); err != nil {
			return err
		}
		view, err := a.poll.Read(ctx)
		if err != nil {
			return fmt.Errorf("cannot read the poll: %w", err)
		}
		if view.Taken == a.Seats-a.free() && a.whoFits(line) == "" || waited >= patience {
			break
		}
		sleep(linePause)
	}
	if voter := a.whoFits(line); voter != "" {
		a.found.add("voters who wait beside seats that they fit", "such as "+voter)
	}
	smallestPassedOver := math.MaxInt
	for _, ballot := range line {
		if _, waits := a.waiting[holder(ballot)]; waits {
			smallestPassedOver = min(smallestPassedOver, seatsOn(ballot))
		} else if seatsOn(ballot) >= smallestPassedOver {
			a.found.add("voters promoted past one who would have fitted", "such as "+holder(ballot))
		}
	}
	_, _, err := a.checkStored(ctx)
	return err
}

// notePromotions takes those who have left the waiting list to have seats, and in a sale pays for them.
func (a *audit) notePromotions(ctx context.Context, line []client.Ballot) error {
	stillWaits := map[string]bool{}
	for ballot, err := range a.poll.Waitlist(ctx) {
		if err != nil {
			return fmt.Errorf("cannot read the waiting list: %w", err)
		}
		stillWaits[holder(ballot)] = true
	}
	var promoted []client.Ballot
	for _, ballot := range line {
		if voter, waited := a.waiting[holder(ballot)]; waited && !stillWaits[holder(ballot)] {
			voter.State = string(client.Seated)
			a.seated[holder(ballot)], promoted = voter, append(promoted, ballot)
			delete(a.waiting, holder(ballot))
		}
	}
	a.Promoted += len(promoted)
	if a.Holds == nil {
		return nil
	}
	return a.confirm(ctx, promoted)
}

// whoFits names a voter who still waits and fits the free seats, if there is one.
func (a *audit) whoFits(line []client.Ballot) string {
	free := a.free()
	for _, ballot := range line {
		if _, waits := a.waiting[holder(ballot)]; waits && seatsOn(ballot) <= free {
			return holder(ballot)
		}
	}
	return ""
}
