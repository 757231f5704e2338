package stampede

import (
	"context"
	"fmt"
	"time"

	"headcount/client"
)

const (
	// Every stampede has its counter in this one group, because a group stays in the list of groups for good.
	groupID = "stampede-visits"
	// rankingDepth leaves room for the counters of other stampedes, running or killed.
	rankingDepth = 100
	settlePause  = 200 * time.Millisecond
)

// Visits is the audit of a crowd on one counter.
type Visits struct {
	Sent int `json:"sent"`
	// Counted is how many callers were told so.
	Counted     int64    `json:"counted"`
	Stored      int64    `json:"stored"`
	Differences []string `json:"differences"`
	Speed
}

func deviceOf(caller int) client.Device {
	return []client.Device{client.PC, client.Mobile}[caller%2]
}

func sendVisits(ctx context.Context, c *client.Client, key string, plan Plan) (_ *Visits, err error) {
	group := c.Group(groupID)
	remove := func(ctx context.Context) error { return group.Delete(ctx, key) }
	defer cleanUp(ctx, fmt.Sprintf("the counter %q in the group %s", key, groupID), remove, &err)

	visit := func(ctx context.Context, caller int) (client.Result[client.Visited], error) {
		return group.Count(ctx, client.Visit{Key: key, Device: deviceOf(caller)})
	}
	answers, speed, err := sendCrowd(ctx, plan.Visits, plan, visit)
	if err != nil {
		return nil, err
	}
	told, differences := auditAnswers(answers)
	stored, err := storedCount(ctx, c, key, told.Total, plan.Settle)
	if err != nil {
		return nil, fmt.Errorf("cannot read the stored count: %w", err)
	}
	live, err := client.Value(group.Read(ctx, key))
	if err != nil {
		return nil, fmt.Errorf("cannot read the live count: %w", err)
	}
	want := spell(told)
	differences = append(differences, differ("the stored count", spell(stored), want)...)
	differences = append(differences, differ("the live count", spell(live[0]), want)...)
	return &Visits{
		Sent: plan.Visits, Counted: told.Total, Stored: stored.Total, Differences: differences, Speed: speed,
	}, nil
}

// auditAnswers adds up the visits that were called counted. Two may be told one
// total, since a visit that is sent again is told the total of its moment.
func auditAnswers(answers []answer[client.Visited]) (told client.Count, differences []string) {
	var found findings
	var highest int64
	for caller, a := range answers {
		if err := a.failure(); err != nil {
			found.add("visits that failed", err.Error())
			continue
		}
		if !a.Value.Counted {
			found.add("visits that were not counted", fmt.Sprintf("reason %q", a.Value.Reason))
			continue
		}
		told.Total++
		if deviceOf(caller) == client.PC {
			told.PC++
		} else {
			told.Mobile++
		}
		highest = max(highest, a.Value.Total)
		if a.Value.Total < 1 || a.Value.Total > int64(len(answers)) {
			found.add("visits told an impossible total", fmt.Sprint("such as ", a.Value.Total))
		}
	}
	differences = found.list()
	if highest < told.Total {
		differences = append(differences,
			fmt.Sprintf("the highest total told is %d, though %d visits were counted", highest, told.Total))
	}
	return told, differences
}

// storedCount reads the ranking, which unlike the other routes never asks Redis.
// It is an index, so it gets some time to catch up with the flush.
func storedCount(
	ctx context.Context, c *client.Client, key string, want int64, settle time.Duration,
) (client.Count, error) {
	if err := c.Flush(ctx); err != nil {
		return client.Count{}, err
	}
	for deadline := time.Now().Add(settle); ; time.Sleep(settlePause) {
		top, err := c.Group(groupID).Top(ctx, client.Period{}, "", rankingDepth)
		var stored client.Count
		for _, entry := range top {
			if entry.Key == key {
				stored = entry.Count
			}
		}
		if err != nil || stored.Total >= want || time.Now().After(deadline) {
			return stored, err
		}
	}
}

func spell(count client.Count) string {
	return fmt.Sprintf("%d (%d pc, %d mobile)", count.Total, count.PC, count.Mobile)
}
