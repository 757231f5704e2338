package contention

import (
	"net/http"
	"time"
)

// Limits is the units that a table, or one of its partition keys, takes in a second. It may take a second's worth at
// once. The zero Limits is a table that has been warmed for any crowd.
type Limits struct {
	Reads, Writes float64
	// Shared makes the two one budget: all of the reads, or all of the writes, or a mix. AWS has documented both.
	Shared bool
}

// The limits of a new on-demand table, read in either way.
var (
	TwoBudgets = Limits{Reads: 12_000, Writes: 4000}
	OneBudget  = Limits{Reads: 12_000, Writes: 4000, Shared: true}
)

var partitionLimits = Limits{Reads: 3000, Writes: 1000}

// seconds is for how long so many of a call's units use up a budget.
func (l Limits) seconds(call Call, units float64) float64 {
	if call.Writes() {
		return units / l.Writes
	}
	return units / l.Reads
}

// wholeTable stands for the table among the budgets. No partition key is empty.
const wholeTable = ""

type budgetKey struct {
	partition string
	writes    bool
}

// budget is a leaky bucket that holds one second.
type budget struct {
	spent float64
	at    time.Time
}

// budget returns the one that a call draws on, as it stands now.
func (l *ledger) budget(partition string, call Call) *budget {
	shared := partition == wholeTable && l.limits.Shared
	key, now := budgetKey{partition, call.Writes() && !shared}, time.Now()
	b := l.budgets[key]
	if b == nil {
		b = &budget{}
		l.budgets[key] = b
	}
	b.spent, b.at = max(0, b.spent-now.Sub(b.at).Seconds()), now
	return b
}

// covers says whether a partition key has so many units left. The table lets a call in while it has anything left.
func (l *ledger) covers(partition string, call Call, units float64) bool {
	return l.budget(partition, call).spent+partitionLimits.seconds(call, units) <= 1 &&
		l.budget(wholeTable, call).spent < 1
}

func (l *ledger) spend(partition string, call Call, units float64) {
	if partition != wholeTable {
		l.budget(partition, call).spent += partitionLimits.seconds(call, units)
	}
	if l.limits != (Limits{}) {
		l.budget(wholeTable, call).spent += l.limits.seconds(call, units)
	}
}

// throttle draws a call's units from its budgets, or refuses the whole call if one is spent.
func (l *ledger) throttle(call Call) (refusal *reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	reasons, throttled := call.reasons("ThrottlingError", func(i int) bool {
		return !l.covers(call.Keys[i].PK, call, l.itemUnits(call, i))
	})
	if call.Operation == "Query" {
		throttled = !l.covers(call.partition, call, call.units(0))
	}
	switch {
	case !throttled:
		for i, key := range call.Keys {
			l.spend(key.PK, call, l.itemUnits(call, i))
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
