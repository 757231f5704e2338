package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	maxBatchEntries = 500
	maxBy           = 1_000_000
	maxKeyBytes     = 512
	// maxGathered bounds the memory that an outage costs.
	maxGathered = 100_000
)

// ErrBacklog is the refusal of a visit to one more counter, while 100,000 wait for a deployment that does not answer.
var ErrBacklog = errors.New("too many counters are waiting to be sent")

type counterOnDevice struct {
	Key    string `json:"key"`
	Device Device `json:"device"`
}

type batchEntry struct {
	counterOnDevice
	By int `json:"by"`
}

// Batcher gathers visits in memory and sends them in batches, so a page waits for nothing and many visits cost one
// request. It is safe for concurrent use.
type Batcher struct {
	group  Group
	onLoss func(visits int, cause error)
	// due wakes the sender early, and closing ends it.
	due, closing, ended chan struct{}
	abort               context.CancelFunc
	// lost is the last failure after Close began. It is the sender's until that has ended.
	lost error

	mu       sync.Mutex
	gathered map[counterOnDevice]int
	closed   bool
}

// Gather starts a batcher that sends at each interval, a second by default, and whenever a batch is full. A batch is
// repeated for eight minutes. If it is refused or still unknown then, onLoss hears of it, or else the log.
func (g Group) Gather(interval time.Duration, onLoss func(visits int, cause error)) *Batcher {
	if onLoss == nil {
		onLoss = func(visits int, cause error) {
			slog.Error("headcount: visits may be lost", "visits", visits, "error", cause)
		}
	}
	ctx, abort := context.WithCancel(context.Background())
	b := &Batcher{
		group: g, onLoss: onLoss, abort: abort, gathered: map[counterOnDevice]int{},
		due: make(chan struct{}, 1), closing: make(chan struct{}), ended: make(chan struct{}),
	}
	go b.run(ctx, time.NewTicker(cmp.Or(interval, time.Second)))
	return b
}

// Add notes one visit. It refuses what would make the API refuse the whole batch.
func (b *Batcher) Add(key string, device Device) error {
	// The API measures a key in NFC, which can be longer than it was written.
	key = norm.NFC.String(key)
	counter := counterOnDevice{key, cmp.Or(device, PC)}
	if key == "" || len(key) > maxKeyBytes || !utf8.ValidString(key) || strings.ContainsFunc(key, unicode.IsControl) {
		return fmt.Errorf("a key must be 1 to %d bytes of UTF-8, with no control characters", maxKeyBytes)
	}
	if counter.Device != PC && counter.Device != Mobile {
		return fmt.Errorf("the device %q is neither pc nor mobile", device)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.closed:
		return errors.New("the batcher is closed")
	case len(b.gathered) >= maxGathered && b.gathered[counter] == 0:
		return ErrBacklog
	}
	b.gathered[counter]++
	if len(b.gathered) >= maxBatchEntries {
		select {
		case b.due <- struct{}{}:
		default:
		}
	}
	return nil
}

// Close sends what is left, and gives up when ctx ends, so give that a deadline. It returns nil if all that was left
// is counted.
func (b *Batcher) Close(ctx context.Context) error {
	b.mu.Lock()
	if !b.closed {
		b.closed = true
		close(b.closing)
	}
	b.mu.Unlock()
	defer context.AfterFunc(ctx, b.abort)()
	<-b.ended
	return b.lost
}

func (b *Batcher) run(ctx context.Context, ticker *time.Ticker) {
	defer close(b.ended)
	defer b.abort()
	defer ticker.Stop()
	for last := false; !last; {
		select {
		case <-ticker.C:
		case <-b.due:
		case <-b.closing:
		}
		var entries []batchEntry
		entries, last = b.take()
		for batch := range batches(entries, maxBatchEntries, maxListBytes, encodedSize) {
			b.send(ctx, batch)
		}
	}
}

// take empties the batcher, and says whether it is closed, so that no visit can follow.
func (b *Batcher) take() (entries []batchEntry, closed bool) {
	b.mu.Lock()
	gathered, closed := b.gathered, b.closed
	b.gathered = map[counterOnDevice]int{}
	b.mu.Unlock()
	for counter, visits := range gathered {
		for ; visits > 0; visits -= maxBy {
			entries = append(entries, batchEntry{counter, min(visits, maxBy)})
		}
	}
	return entries, closed
}

func (b *Batcher) send(ctx context.Context, batch []batchEntry) {
	r := withBody(b.group.post("/batches", nil), map[string][]batchEntry{"visits": batch})
	r.idempotencyKey, r.retryFor = rand.Text(), maxCountRetry
	err := do(ctx, r)
	if err == nil {
		return
	}
	visits := 0
	for _, entry := range batch {
		visits += entry.By
	}
	b.onLoss(visits, err)
	select {
	case <-b.closing:
		b.lost = fmt.Errorf("a batch of %d visits failed: %w", visits, err)
	default:
	}
}
