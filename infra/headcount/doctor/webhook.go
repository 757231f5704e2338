package doctor

import (
	"context"
	"fmt"
	"time"

	"headcount/shared/poll/outboxtable"
)

// MaxEventWait outlasts a backend's restart, and is where the stack's alarm is set.
const MaxEventWait = 10 * time.Minute

// checkOutbox judges the webhook by what waits for it. It sends the endpoint nothing.
func (r *Report) checkOutbox(ctx context.Context, outbox outboxtable.Table) {
	backlog, err := outbox.Backlog(ctx)
	if err != nil {
		r.add("webhook", Warn, "The outbox could not be read: "+err.Error(),
			"Check the permissions dynamodb:GetItem and dynamodb:Query.")
		return
	}
	wait := backlog.Wait(time.Now())
	waiting := fmt.Sprintf("Events that await the webhook: %d. The longest wait is %s. Given up and kept: %d.",
		backlog.Pending, wait.Round(time.Second), backlog.Kept)
	switch {
	case wait > MaxEventWait:
		r.add("webhook", Fail, waiting,
			`Search the logs for "webhook tries failed". If there are none, check that the notify function or serve runs.`)
	case backlog.Kept > 0:
		r.add("webhook", Warn, waiting, "See them with `headcount events list`, and then resend or discard them.")
	default:
		r.add("webhook", OK, waiting, "")
	}
}
