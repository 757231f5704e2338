package opsapi

import "time"

// WebhookStatus is what the webhook has not taken.
type WebhookStatus struct {
	OutboxUp             bool       `json:"outbox_up" doc:"If false, the other fields are unknown."`
	Pending              int        `json:"pending" doc:"Events that have had no 2xx yet. The count stops at 5,000."`
	MorePending          bool       `json:"more_pending" doc:"Whether the count stopped at its limit."`
	OldestPendingSeconds float64    `json:"oldest_pending_seconds" doc:"How long the oldest of them has waited."`
	GivenUp              int        `json:"given_up" doc:"Events that were ever dropped after a day without a 2xx."`
	LastGivenUpAt        *time.Time `json:"last_given_up_at" doc:"Null if none was."`
}
