// Package opsapi has moved to shared/app/opsapi.
package opsapi

import "headcount/shared/app/opsapi"

// The types of shared/app/opsapi.
type (
	Status        = opsapi.Status
	CounterStatus = opsapi.CounterStatus
	WebhookStatus = opsapi.WebhookStatus
	Reporters     = opsapi.Reporters
)

// The functions of shared/app/opsapi.
var (
	AddFlushRoute  = opsapi.AddFlushRoute
	ReportCounters = opsapi.ReportCounters
)
