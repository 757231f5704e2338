package contention

import (
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"
)

// The model's figures are assumptions, not measurements of DynamoDB.
const (
	readTime        = 3 * time.Millisecond
	writeTime       = 5 * time.Millisecond
	transactionTime = 4 * time.Millisecond
	// holdTime is how long a write transaction then holds its items, before it answers.
	holdTime = 8 * time.Millisecond
	// Each of these times is multiplied by e^(spread z), for a standard normal z.
	spread = 0.3
)

// ledger is the model's state: which items are held, what each partition key and the table have spent, and the bill.
type ledger struct {
	mu      sync.Mutex
	held    map[Key]bool
	budgets map[budgetKey]*budget
	limits  Limits
	chance  chance
	sizes   map[Key]int
	usage   Usage
	// readUnits is usage.ReadUnits before rounding: a read that is not strongly consistent costs half a unit.
	readUnits float64
}

func newLedger(seed uint64) *ledger {
	return &ledger{
		held: map[Key]bool{}, budgets: map[budgetKey]*budget{}, sizes: map[Key]int{},
		usage: Usage{Calls: map[string]int{}}, chance: chance{seed: seed},
	}
}

// rigour is how much of the model applies to a call. Every call is billed.
type rigour int

const (
	billOnly rigour = iota
	// withConflicts cancels a call that meets a transaction.
	withConflicts
	// wholeModel also delays and throttles it.
	wholeModel
)

// apply takes a call through the model, and has send pass it to the store if it gets that far. Plain writes to one
// item never refuse each other: the store applies them in the order in which their delays end.
func (l *ledger) apply(call Call, how rigour, send func() *reply) *reply {
	billed := func(answer *reply) *reply {
		l.bill(call, answer)
		return answer
	}
	if how == billOnly {
		return billed(send())
	}
	dice := l.chance.diceFor(call)
	if how == wholeModel {
		time.Sleep(Vary(call.latency(), dice))
		if refusal := l.throttle(call); refusal != nil {
			return refusal
		}
	}
	if refusal := l.hold(call); refusal != nil {
		return billed(refusal)
	}
	if call.holds() {
		defer l.release(call.Keys, time.Now().Add(Vary(holdTime, dice)))
	}
	return billed(send())
}

// Vary spreads a usual time as the model spreads all of its own.
func Vary(usual time.Duration, dice *rand.Rand) time.Duration {
	return time.Duration(float64(usual) * math.Exp(spread*dice.NormFloat64()))
}

func (c Call) latency() time.Duration {
	switch {
	case c.transactional():
		return transactionTime
	case c.Writes():
		return writeTime
	}
	return readTime
}

func (c Call) holds() bool { return c.Writes() && c.transactional() }

type reason struct{ Code string }

// reasons gives each of a call's items a cancellation code, and says whether any was refused.
func (c Call) reasons(code string, refused func(i int) bool) ([]reason, bool) {
	reasons := slices.Repeat([]reason{{"None"}}, len(c.Keys))
	for i := range reasons {
		if refused(i) {
			reasons[i].Code = code
		}
	}
	return reasons, slices.Contains(reasons, reason{code})
}

// hold refuses a call that meets a transaction, and otherwise has a write transaction hold its items.
func (l *ledger) hold(call Call) (refusal *reply) {
	if !call.Writes() && !call.transactional() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch reasons, met := call.reasons("TransactionConflict", func(i int) bool { return l.held[call.Keys[i]] }); {
	case met && call.transactional():
		return cancelled(reasons)
	case met:
		return failure(http.StatusBadRequest, "TransactionConflictException")
	case call.holds():
		for _, key := range call.Keys {
			l.held[key] = true
		}
	}
	return nil
}

func (l *ledger) release(keys []Key, at time.Time) {
	time.Sleep(time.Until(at))
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range keys {
		delete(l.held, key)
	}
}
