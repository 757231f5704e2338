package contention

import (
	"maps"
	"math"
	"net/http"
	"strings"
)

// The bytes of an item that one unit pays for.
const (
	writeUnitBytes = 1024
	readUnitBytes  = 4096
)

// Usage is what has been asked of the table.
type Usage struct {
	// Calls counts requests by operation, whether or not they succeeded.
	Calls map[string]int
	// WriteCalls counts the requests that could write.
	WriteCalls int
	// WriteUnits and ReadUnits are billed as DynamoDB bills them: by item size, doubled in a transaction, and also
	// for a failed condition or a cancelled transaction. A throttled request is free. Writes to the index are left out.
	WriteUnits, ReadUnits int
	// ThrottledWrites and ThrottledReads count the requests that found a key's or the table's budget spent.
	ThrottledWrites, ThrottledReads int
}

// Usage returns the usage since it was last taken.
func (l *ledger) Usage() Usage {
	l.mu.Lock()
	defer l.mu.Unlock()
	usage := l.usage
	usage.Calls = maps.Clone(usage.Calls)
	return usage
}

// TakeUsage is Usage, and starts the count again.
func (l *ledger) TakeUsage() Usage {
	l.mu.Lock()
	defer l.mu.Unlock()
	usage := l.usage
	l.usage, l.readUnits = Usage{Calls: map[string]int{}}, 0
	return usage
}

func (l *ledger) count(call Call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.usage.Calls[call.Operation]++
	if call.Writes() {
		l.usage.WriteCalls++
	}
}

// units is the price of reading or writing so many bytes in one piece.
func (c Call) units(bytes int) float64 {
	unit := readUnitBytes
	if c.Writes() {
		unit = writeUnitBytes
	}
	units := float64(max(1, (bytes+unit-1)/unit))
	switch {
	case c.transactional():
		return 2 * units
	case c.Writes() || c.consistent:
		return units
	}
	return units / 2
}

// itemUnits is the price of a call's ith item. A write pays for the larger of the item before and after it.
func (l *ledger) itemUnits(call Call, i int) float64 {
	return call.units(max(l.sizes[call.Keys[i]], call.changes[i].bytes))
}

// bill charges a call that was not throttled. Only the reply tells what a query read, so that is also when a query
// draws on its budgets.
func (l *ledger) bill(call Call, answer *reply) {
	applied := answer.status == http.StatusOK
	var found []item
	// JSON is longer than the item that it spells, so a short reply holds nothing large.
	if applied && !call.Writes() && len(answer.body) > writeUnitBytes {
		found = itemsOf(call, answer.body)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if applied && !call.Writes() {
		for _, key := range call.Keys {
			delete(l.sizes, key)
		}
	}
	total := 0
	for _, it := range found {
		size := it.size()
		l.remember(it.key(), size)
		total += size
	}
	var units float64
	if call.Operation == "Query" || call.Operation == "Scan" {
		units = call.units(total)
		l.spend(call.partition, call, units)
	}
	for i, key := range call.Keys {
		units += l.itemUnits(call, i)
		if change := call.changes[i]; applied && change.replaces {
			l.remember(key, change.bytes)
		} else if applied && call.Writes() {
			l.remember(key, max(l.sizes[key], change.bytes))
		}
	}
	if call.Writes() {
		l.usage.WriteUnits += int(units)
	} else {
		l.readUnits += units
		l.usage.ReadUnits = int(math.Ceil(l.readUnits))
	}
}

// remember keeps the size of an item that costs more than the least. An update does not show the whole item, so
// until the item is next read, its size is taken to be the larger of its last size and the update's values.
func (l *ledger) remember(key Key, size int) {
	if size > writeUnitBytes {
		l.sizes[key] = size
	} else {
		delete(l.sizes, key)
	}
}

// output is the part of every read's reply that holds items.
type output[Responses any] struct {
	Item      item
	Items     []item
	Responses Responses
}

func itemsOf(call Call, body []byte) (items []item) {
	if call.Operation == "BatchGetItem" {
		for _, found := range decode[output[map[string][]item]](body).Responses {
			items = append(items, found...)
		}
		return items
	}
	out := decode[output[[]struct{ Item item }]](body)
	for _, response := range out.Responses {
		items = append(items, response.Item)
	}
	return append(append(items, out.Item), out.Items...)
}

// item is an item as it travels, or the values of an expression.
type item map[string]attribute

type attribute struct {
	S, N       *string
	B          []byte
	SS, NS     []string
	BS         [][]byte
	L          []attribute
	M          item
	BOOL, NULL *bool
}

func (it item) key() Key { return Key{PK: it["pk"].text(), SK: it["sk"].text()} }

func (a attribute) text() string {
	if a.S == nil {
		return ""
	}
	return *a.S
}

// size follows DynamoDB's rules for the size of an item.
func (it item) size() (bytes int) {
	for name, value := range it {
		bytes += len(name) + value.size()
	}
	return bytes
}

func (a attribute) size() int {
	bytes := len(a.text()) + len(a.B) + len(strings.Join(a.SS, "")) + a.M.size() + len(a.M) + len(a.L)
	switch {
	case a.N != nil:
		bytes += numberSize(*a.N)
	case a.BOOL != nil || a.NULL != nil:
		bytes++
	case a.L != nil || a.M != nil:
		bytes += 3
	}
	for _, number := range a.NS {
		bytes += numberSize(number)
	}
	for _, binary := range a.BS {
		bytes += len(binary)
	}
	for _, element := range a.L {
		bytes += element.size()
	}
	return bytes
}

func numberSize(digits string) int { return 1 + (len(strings.Trim(digits, "-0."))+1)/2 }
