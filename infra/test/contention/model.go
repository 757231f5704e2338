package contention

import (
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
	holdTime        = 8 * time.Millisecond
	unitsPerSecond  = 1000
)

// ledger knows which items are held, and what each partition key has spent.
type ledger struct {
	mu    sync.Mutex
	held  map[Key]bool
	spent map[string]*bucket
}

type bucket struct {
	units float64
	at    time.Time
}

type reason struct{ Code string }

// admit decides whether a call may go ahead, and if it is a write transaction,
// holds its items until release. With metered set it also charges write units,
// to a cancelled transaction too.
func (l *ledger) admit(call Call, metered bool) (refusal *reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	reasons := make([]reason, len(call.Keys))
	for i, key := range call.Keys {
		switch {
		case metered && call.Writes() && !l.spend(key.PK, call.unitsPerItem()):
			reasons[i].Code = "ThrottlingError"
		case l.held[key] && (call.Writes() || call.transactional()):
			reasons[i].Code = "TransactionConflict"
		default:
			reasons[i].Code = "None"
		}
	}
	switch throttled := slices.Contains(reasons, reason{"ThrottlingError"}); {
	case !throttled && !slices.Contains(reasons, reason{"TransactionConflict"}):
	case call.transactional():
		return cancelled(reasons)
	case throttled:
		return failure(http.StatusBadRequest, "ProvisionedThroughputExceededException")
	default:
		return failure(http.StatusBadRequest, "TransactionConflictException")
	}
	if call.Writes() && call.transactional() {
		for _, key := range call.Keys {
			l.held[key] = true
		}
	}
	return nil
}

func (l *ledger) release(keys []Key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range keys {
		delete(l.held, key)
	}
}

func (l *ledger) spend(partition string, units int) bool {
	now := time.Now()
	b := l.spent[partition]
	if b == nil {
		b = &bucket{at: now}
		l.spent[partition] = b
	}
	b.units, b.at = max(0, b.units-now.Sub(b.at).Seconds()*unitsPerSecond), now
	if b.units+float64(units) > unitsPerSecond {
		return false
	}
	b.units += float64(units)
	return true
}

// unitsPerItem takes every item to be under 1 KB.
func (c Call) unitsPerItem() int {
	if c.transactional() {
		return 2
	}
	return 1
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
