// Package fault names the ways in which a request can fail, so that the
// protocols can react to a store without knowing which store it is.
package fault

import (
	"errors"
	"fmt"
	"time"
)

var (
	// ErrUnavailable means that a store gave no definite answer. A write may
	// or may not have been applied.
	ErrUnavailable = errors.New("store unavailable")

	// ErrContended means that a store turned a call away because of other
	// traffic. The same call may succeed a moment later.
	ErrContended = errors.New("store contended")

	// ErrStale means that the store no longer holds what the caller read. The
	// change may be the caller's own: a write whose reply is lost is sent again.
	ErrStale = errors.New("stored state has changed")
)

// Kind groups refusals by what the caller can do about them.
type Kind int

// The kinds of refusal.
const (
	Invalid Kind = iota
	Unauthenticated
	Forbidden
	NotFound
	Conflict
	Gone
	// Limited means that the caller has used up an allowance.
	Limited
	// NotReady means that the same request will work later, with nothing for the caller to change.
	NotReady
	// Changed means that the state which the request named is no longer the stored one.
	Changed
)

// Refusal is an expected "no". The refused request changed nothing, and Detail
// is safe to show to whoever sent it.
type Refusal struct {
	Kind   Kind
	Code   string
	Detail string
	// Field, if set, is the JSON path or the parameter that is wrong. State, if set, is the state that was found.
	Field, State string
	// RetryAfter, if set, is how long to wait before a repeat can get another answer.
	RetryAfter time.Duration
}

func (r *Refusal) Error() string { return r.Detail }

// Invalidf refuses bad input.
func Invalidf(format string, args ...any) error { return InvalidField("", format, args...) }

// InvalidField refuses bad input, and names the JSON path or the parameter that holds it.
func InvalidField(field, format string, args ...any) error {
	return &Refusal{Kind: Invalid, Code: "invalid_request", Detail: fmt.Sprintf(format, args...), Field: field}
}
