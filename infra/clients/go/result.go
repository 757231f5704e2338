package client

import (
	"context"
	"errors"
	"net/http"
)

// Outcome is how a call ended. That of a refusal is the API's error code, so a later release may add to those here.
type Outcome string

// The outcomes that are no refusal.
const (
	OK         Outcome = "ok"
	Counted    Outcome = "counted"
	NotCounted Outcome = "not_counted"
	Seated     Outcome = "seated"
	Held       Outcome = "held"
	Waiting    Outcome = "waiting"
	// Unknown means that the time ran out. A write may or may not have happened.
	Unknown Outcome = "unknown"
)

// The refusals, which changed nothing.
const (
	PollNotOpen    Outcome = "poll_not_open"
	PollClosed     Outcome = "poll_closed"
	PollFull       Outcome = "poll_full"
	PollReplaced   Outcome = "poll_replaced"
	OptionFull     Outcome = "option_full"
	NotEnoughSeats Outcome = "not_enough_seats"
	BallotFinal    Outcome = "ballot_final"
	BallotChanged  Outcome = "ballot_changed"
	BallotNotFound Outcome = "ballot_not_found"
	HoldExpired    Outcome = "hold_expired"
	VoterRevoked   Outcome = "voter_revoked"
	VoterErased    Outcome = "voter_erased"
)

// Result is the outcome of a call, and what came with it.
type Result[T any] struct {
	Outcome Outcome
	// Value is the zero value after a refusal, and if the outcome is [Unknown]. Cause then says why.
	Value T
	Cause error
	// Created is true of the answer that made a poll or a ballot. A repeat finds it there already.
	Created bool
	// ETag names the state of a voter's ballot, also of one that is not found. Pass it as [Cast.IfMatch].
	ETag string
	// Repeats counts the sends after the first. It is set beside an error too.
	Repeats int
}

// ErrUnknown is matched by the error of a call whose time ran out. A write may or may not have happened.
var ErrUnknown = errors.New("the outcome is unknown")

// unknownOutcome is a failure after which the same request is sent again.
type unknownOutcome struct{ error }

func (u unknownOutcome) Unwrap() []error { return []error{u.error, ErrUnknown} }

// Problem is an error that the API answered with.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
	// Field names what is wrong with an invalid request.
	Field string `json:"field"`
	// State is how the ballot ended, for a voter who once had one.
	State     string `json:"state"`
	RequestID string `json:"request_id"`
}

func (p *Problem) Error() string { return p.Detail }

// CodeOf is the API's code in an error, or empty if it has none.
func CodeOf(err error) string {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem.Code
	}
	return ""
}

// outcome sends a request, and turns the failures that a correct program meets into values.
func outcome[T any](ctx context.Context, r request) (Result[T], error) {
	result, err := call[T](ctx, r)
	problem, refused := errors.AsType[*Problem](err)
	switch {
	case errors.Is(err, ErrUnknown):
		result.Outcome, result.Cause = Unknown, err
	case refused && (problem.Status == http.StatusConflict || Outcome(problem.Code) == BallotChanged ||
		Outcome(problem.Code) == BallotNotFound):
		result.Outcome, result.Cause = Outcome(problem.Code), err
	default:
		return result, err
	}
	return result, nil
}

// Value is for a caller to whom a refusal or an unknown outcome is an error like any other.
func Value[T any](result Result[T], err error) (T, error) {
	if err == nil {
		err = result.Cause
	}
	return result.Value, err
}
