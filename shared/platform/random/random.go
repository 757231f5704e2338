// Package random is the service's source of chance. It is passed in, so that a test's seed repeats its choices.
// Secrets never come from here.
package random

import (
	secure "crypto/rand"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// Source makes random choices, and is safe for concurrent use. Copies share one sequence. The zero Source is real
// randomness.
type Source struct{ seeded *sequence }

type sequence struct {
	mu      sync.Mutex
	numbers *rand.Rand
}

// Seeded makes the same choices for the same seed and the same order of calls.
func Seeded(seed uint64) Source {
	return Source{seeded: &sequence{numbers: rand.New(rand.NewPCG(seed, 0))}}
}

func (s Source) below(n int64) int64 {
	if s.seeded == nil {
		return rand.Int64N(n)
	}
	s.seeded.mu.Lock()
	defer s.seeded.mu.Unlock()
	return s.seeded.numbers.Int64N(n)
}

// IntN is at least 0 and less than n, which must be positive.
func (s Source) IntN(n int) int { return int(s.below(int64(n))) }

// Duration is at least 0 and less than limit, or 0 if limit is not positive.
func (s Source) Duration(limit time.Duration) time.Duration {
	return time.Duration(s.below(max(1, int64(limit))))
}

// Text is an id of 26 base32 characters. That of the zero Source cannot be guessed.
func (s Source) Text() string {
	if s.seeded == nil {
		return secure.Text()
	}
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	text := make([]byte, 26)
	for i := range text {
		text[i] = alphabet[s.IntN(len(alphabet))]
	}
	return string(text)
}

// Shuffled returns a copy of list in a random order.
func Shuffled[T any](s Source, list []T) []T {
	list = slices.Clone(list)
	for i := len(list) - 1; i > 0; i-- {
		j := s.IntN(i + 1)
		list[i], list[j] = list[j], list[i]
	}
	return list
}
