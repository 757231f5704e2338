package apikey

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/web/auth"
)

// slowStore takes time to deliver what it has read, which is where a copy can go stale.
type slowStore struct {
	mu     sync.Mutex
	keys   []Stored
	delays []time.Duration
}

func (s *slowStore) All(context.Context) ([]Stored, int, error) {
	s.mu.Lock()
	keys, delay := slices.Clone(s.keys), time.Duration(0)
	if len(s.delays) > 0 {
		delay, s.delays = s.delays[0], s.delays[1:]
	}
	s.mu.Unlock()
	time.Sleep(delay)
	return keys, 0, nil
}

func (s *slowStore) Add(_ context.Context, key Stored, _ int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keys = append(s.keys, key)
	return nil
}

func (s *slowStore) Remove(context.Context, Key) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keys = nil
	return nil
}

// withSlowRefresh gives a test two instances and a key, while the first is in a background read that takes delay.
func withSlowRefresh(t *testing.T, delay time.Duration, test func(t *testing.T, here, there *Service, key Created)) {
	synctest.Test(t, func(t *testing.T) {
		store := &slowStore{delays: []time.Duration{0, 0, delay}}
		here := &Service{Store: store, Now: time.Now, Timing: fault.DefaultTiming}
		there := &Service{Store: store, Now: time.Now, Timing: fault.DefaultTiming}
		key, err := there.Create(t.Context(), Request{Name: "a", Scopes: []auth.Scope{auth.PollsRead}})
		if err != nil {
			t.Fatal(err)
		}
		expect(t, here, key, true)
		time.Sleep(refreshAge)
		began := time.Now()
		expect(t, here, key, true)
		if time.Since(began) != 0 {
			t.Error("a request waited for the refresh")
		}
		synctest.Wait()
		test(t, here, there, key)
	})
}

func expect(t *testing.T, s *Service, key Created, want bool) {
	t.Helper()
	if _, found, err := s.Find(t.Context(), key.Secret); found != want || err != nil {
		t.Errorf("found is %t (%v), want %t", found, err, want)
	}
}

func TestAReadThatALambdaFrozeDoesNotReviveAKeyRevokedSince(t *testing.T) {
	withSlowRefresh(t, time.Hour, func(t *testing.T, here, there *Service, key Created) {
		if err := there.Revoke(t.Context(), key.ID); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Hour - time.Millisecond)
		expect(t, here, key, false)
	})
}

func TestAReadUnderWayDoesNotUndoThisInstancesRevocation(t *testing.T) {
	withSlowRefresh(t, time.Second, func(t *testing.T, here, _ *Service, key Created) {
		if err := here.Revoke(t.Context(), key.ID); err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * time.Second)
		expect(t, here, key, false)
	})
}
