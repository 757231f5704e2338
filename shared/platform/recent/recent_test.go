package recent

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnEntryIsKeptForAsLongAsACallerAcceptsIt(t *testing.T) {
	var cache Cache[int]
	start := time.Now()
	cache.Get("a", start, time.Hour)
	cache.Put("a", Entry[int]{Value: 1, Since: start})
	cache.Put("b", Entry[int]{Since: start.Add(time.Minute)})
	for age, want := range map[time.Duration]bool{-time.Second: false, time.Hour - 1: true, time.Hour: false} {
		if _, young := cache.Get("a", start.Add(age), time.Hour); young != want {
			t.Errorf("at the age of %v, young is %t", age, young)
		}
	}
	cache.Put("b", Entry[int]{Since: start.Add(time.Hour)})
	if len(cache.entries) != 1 {
		t.Errorf("%d entries are kept, of which one is too old for any caller", len(cache.entries))
	}
}

func TestCallersAtOnceShareOneLoadAndAFailureIsNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache Cache[int]
		loads := 0
		for round, failure := range []error{errors.New("down"), nil, nil} {
			var callers sync.WaitGroup
			for range 10 {
				callers.Go(func() {
					value, err := cache.Share("a", time.Now(), time.Minute, func() (Entry[int], error) {
						time.Sleep(time.Second)
						loads++
						return Entry[int]{Value: loads, Since: time.Now()}, failure
					})
					if !errors.Is(err, failure) || value != min(round+1, 2) {
						t.Errorf("round %d got %d, %v", round, value, err)
					}
				})
			}
			callers.Wait()
		}
	})
}
