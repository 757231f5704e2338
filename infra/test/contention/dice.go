package contention

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

// chance gives each call dice of its own, made from the seed, the instant and what the call names. With one sequence
// for all, calls that are sent side by side would get their delays in the order that Go's scheduler chose.
type chance struct {
	seed uint64

	mu      sync.Mutex
	instant time.Time
	// sent counts the calls of this instant, so that two equal ones still take different times.
	sent map[string]int
}

func (c *chance) diceFor(call Call) *rand.Rand {
	name := fmt.Sprint(call.Operation, call.Keys, call.partition)
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := time.Now(); !now.Equal(c.instant) {
		c.instant, c.sent = now, map[string]int{}
	}
	c.sent[name]++
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendln(nil, c.seed, c.instant.UnixNano(), name, c.sent[name]))))
}
