package poll

import "headcount/shared/platform/fault"

// The refusals that callers can switch on.
var (
	ErrNotFound  = missing("poll_not_found", "there is no such poll; check its id")
	ErrNoBallot  = missing("ballot_not_found", "this voter holds no ballot in the poll; cast one with PUT")
	ErrNoSeat    = missing("ballot_not_found", "this voter holds no seat under that receipt; refund any payment")
	ErrNoAttempt = missing("attempt_not_found",
		"the poll knows nothing of this voter; ids are exact, and only a poll with record_refusals keeps refusals")
	ErrNotChosen = missing("time_not_chosen", "no time has been chosen for this appointment yet")

	ErrExists = conflict("poll_exists",
		"a poll with this id was made from another definition; choose another id, or change that poll with PATCH")
	ErrReplaced = conflict("poll_replaced", "the poll was deleted and made again; read it, and choose again")
	ErrClosed   = conflict("poll_closed", "the poll is closed and takes no more changes; do not retry")
	ErrNotOpen  = conflict("poll_not_open", "the poll has not opened yet; try again from its opens_at")
	ErrFull     = conflict("poll_full", "every seat in the poll is taken; try again once one has come free")
	ErrEnded    = conflict("poll_full",
		"the poll has ended, because its last seat was taken; only a higher capacity opens it again")
	ErrOptionFull = conflict("option_full", "a chosen option has no seat left; read the poll and choose another")
	ErrTooFew     = conflict("not_enough_seats", "some seats are free, but not so many; read the poll and ask for fewer")
	ErrFinal      = conflict("ballot_final", "a seat in this poll can be neither changed nor given up; do not retry")
	ErrRevoked    = conflict("voter_revoked", "this voter has been barred from the poll; do not retry")
	ErrErased     = conflict("voter_erased", "this voter had a seat and was erased, and cannot come again; do not retry")
	ErrExpired    = conflict("hold_expired", "the hold expired before it was confirmed; cast again, or refund any payment")
	ErrCodeGiven  = conflict("code_given", "a receipt holds this code, and keeps it; cancel the code in your own shop")
	ErrBelowTaken = conflict("capacity_below_taken",
		"more seats than that are taken, and nobody is removed; set a capacity of at least the poll's taken")
	ErrTooManyCodes = conflict("too_many_codes", "a poll holds 1,000,000 codes at most; upload fewer")

	ErrChanged = &fault.Refusal{
		Kind: fault.Changed, Code: "ballot_changed",
		Detail: "the ballot has changed since the ETag in If-Match; read it, and decide again",
	}
	ErrOldToken = &fault.Refusal{
		Kind: fault.Forbidden, Code: "forbidden",
		Detail: "this token was signed for an earlier poll with the same id; ask for a new link",
	}
	ErrGuestLimit = &fault.Refusal{
		Kind: fault.Limited, Code: "guest_limit",
		Detail: "too many guests have joined this poll from your address; use another network, or ask for a link",
	}
)

func missing(code, detail string) *fault.Refusal {
	return &fault.Refusal{Kind: fault.NotFound, Code: code, Detail: detail}
}

func conflict(code, detail string) *fault.Refusal {
	return &fault.Refusal{Kind: fault.Conflict, Code: code, Detail: detail}
}
