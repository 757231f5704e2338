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

	// What one partition key takes in a second. It may take a second's worth at once.
	writeUnitsPerSecond = 1000
	readUnitsPerSecond  = 3000
)

// ledger is the model's state: which items are held, what each partition key has spent, and the bill.
type ledger struct {
	mu      sync.Mutex
	held    map[Key]bool
	budgets map[budgetKey]*budget
	sizes   map[Key]int
	usage   Usage
	// readUnits is usage.ReadUnits before rounding: a read that is not strongly consistent costs half a unit.
	readUnits float64
}

func newLedger() *ledger {
	return &ledger{
		held: map[Key]bool{}, budgets: map[budgetKey]*budget{}, sizes: map[Key]int{},
		usage: Usage{Calls: map[string]int{}},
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
	if how == wholeModel {
		time.Sleep(vary(call.latency()))
		if refusal := l.throttle(call); refusal != nil {
			return refusal
		}
	}
	if how >= withConflicts {
		if refusal := l.hold(call); refusal != nil {
			l.bill(call, refusal)
			return refusal
		}
		if call.holds() {
			defer l.release(call.Keys, time.Now().Add(vary(holdTime)))
		}
	}
	answer := send()
	l.bill(call, answer)
	return answer
}

func vary(usual time.Duration) time.Duration {
	return time.Duration(float64(usual) * math.Exp(spread*rand.NormFloat64()))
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

// throttle draws a call's units from the budgets of its partition keys, or refuses the whole call if one is spent.
func (l *ledger) throttle(call Call) (refusal *reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	reasons, throttled := call.reasons("ThrottlingError", func(i int) bool {
		return !l.budget(call.Keys[i].PK, call).covers(l.itemUnits(call, i))
	})
	if call.Operation == "Query" {
		throttled = !l.budget(call.partition, call).covers(call.units(0))
	}
	switch {
	case !throttled:
		for i, key := range call.Keys {
			l.budget(key.PK, call).spent += l.itemUnits(call, i)
		}
		return nil
	case call.Writes():
		l.usage.ThrottledWrites++
	default:
		l.usage.ThrottledReads++
	}
	if call.transactional() {
		return cancelled(reasons)
	}
	return failure(http.StatusBadRequest, "ProvisionedThroughputExceededException")
}

type budgetKey struct {
	partition string
	writes    bool
}

// budget is a leaky bucket of one partition key's read or write units.
type budget struct {
	spent, perSecond float64
	at               time.Time
}

func (b *budget) covers(units float64) bool { return b.spent+units <= b.perSecond }

// budget returns the one that a call draws on, as it stands now.
func (l *ledger) budget(partition string, call Call) *budget {
	key, now := budgetKey{partition, call.Writes()}, time.Now()
	b := l.budgets[key]
	if b == nil {
		b = &budget{perSecond: readUnitsPerSecond, at: now}
		if key.writes {
			b.perSecond = writeUnitsPerSecond
		}
		l.budgets[key] = b
	}
	b.spent, b.at = max(0, b.spent-now.Sub(b.at).Seconds()*b.perSecond), now
	return b
}
