// Package polling wires the rules of polls to the table.
package polling

import (
	"headcount/shared/app/host"
	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/poll/polltable"
)

// Service runs polls on a table.
func Service(h host.Host, db *dynamo.Table) *poll.Service {
	return &poll.Service{Store: polltable.New(db), Now: h.Now, Timing: h.Timing}
}
