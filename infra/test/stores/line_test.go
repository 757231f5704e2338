//go:build !real

package stores_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
)

// These tests are about the line in which one process's calls wait, which is the same whatever the store.

const callsInFlight = 64

// inLine runs n callers while the table holds back as many calls as a process has in flight.
func (db table) inLine(n int, call func(i int)) {
	var held, asking, done sync.WaitGroup
	release := make(chan struct{})
	held.Add(callsInFlight)
	db.Intercept(func(call contention.Call) contention.Fault {
		if call.Touches("filler") {
			held.Done()
			<-release
		}
		return contention.Fault{}
	})
	for i := range callsInFlight {
		done.Go(func() { _ = db.Put(db.t.Context(), put(dynamo.Key{PK: "filler", SK: fmt.Sprint(i)}, thing{})) })
	}
	held.Wait()
	asking.Add(n)
	for i := range n {
		done.Go(func() {
			asking.Done()
			call(i)
		})
	}
	asking.Wait()
	close(release)
	done.Wait()
}

func TestReadsOfOneItemThatWaitInLineAreSentTogether(t *testing.T) {
	db := openTable(t)
	testbed.Must(t, db.Put(t.Context(), put(one, thing{Label: "read"})))
	const callers = 100
	db.inLine(callers, func(int) { db.holds(one, thing{Label: "read"}) })
	if sent := db.TakeUsage().Calls["GetItem"]; sent == callers {
		t.Errorf("each of %d callers sent a read", sent)
	}
}

func TestQueriesThatWaitInLineShareNothingUnlessTheyAreTheSame(t *testing.T) {
	db := openTable(t)
	value := thing{Label: "a", Note: "b"}
	testbed.Must(t, db.WriteAll(t.Context(), put(one, value), put(dynamo.Key{PK: one.PK, SK: "2"}, value)))
	ranges := []dynamo.Range{{}, {Only: "sk, label"}, {Backward: true}}
	firsts := make([]string, len(ranges))
	db.inLine(len(ranges), func(i int) {
		ranges[i].Partitions = []string{one.PK}
		for item := range db.Query(t.Context(), ranges[i]) {
			firsts[i] = fmt.Sprint(item.Key().SK, " with ", len(item))
			break
		}
	})
	testbed.Equal(t, "first items", firsts, []string{"1 with 5", "1 with 2", "2 with 5"})
}

func TestCallersGiveUpTogetherOnASilentTable(t *testing.T) {
	db := openTable(t, testbed.Timing{TableCall: 3 * time.Second})
	db.Intercept(func(contention.Call) contention.Fault { return contention.Fault{Hang: true} })
	const callers = 500
	for _, err := range testbed.AtOnce(callers, func(i int) error {
		_, err := db.Get(t.Context(), dynamo.Key{PK: "p", SK: fmt.Sprint(i)})
		return err
	}) {
		if !errors.Is(err, fault.ErrUnavailable) {
			t.Fatalf("a read ended with %v", err)
		}
	}
	// Had each batch of 64 waited out a deadline of its own, every caller would have sent three times.
	if sends := db.TakeUsage().Calls["GetItem"]; sends > 2*callers {
		t.Errorf("%d callers made %d sends", callers, sends)
	}
}
