package polls_test

import (
	"context"
	"testing"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/poll"
)

// One read of the blocks is no snapshot. These tests move ballots during it.

func readsBlocks(call contention.Call) bool { return call.Operation == "BatchGetItem" }

// freeSeatHops sets up a poll of two blocks that is never full, though one read
// of its blocks finds each full: the free seat moves behind the reader.
func freeSeatHops(t *testing.T) booth {
	t.Helper()
	b := newBooth(t, 2, options+stayOpen)
	b.seatIn(0, "first")
	b.seatIn(1, "second")
	b.cast("late", "a").Want("409 poll_full")
	b.withdraw("second").Want("204")
	b.Dynamo.Plant(b.T, readsBlocks, contention.Fault{Only: 1, After: func() {
		b.withdraw("first").Want("204")
		b.seatIn(1, "third")
	}})
	return b
}

// dodging keeps the one free seat of two blocks out of the block that is read next, for some reads.
type dodging struct {
	poll.Store
	b     booth
	reads *int
}

func (s dodging) Blocks(ctx context.Context, p poll.Poll, ids []poll.BlockID) ([]poll.Block, error) {
	block := ids[0].Index
	*s.reads--
	if *s.reads >= 0 && s.b.ballot(voter(block)).Status != 200 {
		s.b.withdraw(voter(1 - block)).Want("204")
		s.b.seatIn(block, voter(block))
	}
	return s.Store.Blocks(ctx, p, ids)
}

func TestNobodyIsToldFullWhileAFreeSeatMovesBetweenBlocks(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 2, options+stayOpen)
	b.seatIn(0, voter(0))
	reads := 12
	store := blockByBlock{dodging{Store: b.store(), b: b, reads: &reads}}
	polls := &poll.Service{Store: store, Now: b.Now, Timing: b.Timing}
	_, seated, err := polls.Cast(t.Context(), "p", "late", []string{"a"})
	testbed.Must(t, err)
	testbed.Equal(t, "seated, and after the seat had stopped moving", []bool{seated, reads < 0}, []bool{true, true})
	b.audit(2)
}

func TestTheStatusIsNotFullWhileAFreeSeatMovesBetweenBlocks(t *testing.T) {
	t.Parallel()
	view := freeSeatHops(t).read()
	testbed.Equal(t, "status", view.Status, poll.Open)
	testbed.Equal(t, "taken", view.Taken, 1)
}

func TestAPollThatFillsMeanwhileOutranksAFullOption(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 2, `, "options": [{"id": "a", "capacity": 1}, {"id": "b"}]`)
	b.cast("first", "a").Want("201")
	readsTheBallot := func(call contention.Call) bool { return call.Touches("ballots#") }
	b.Dynamo.Plant(b.T, readsTheBallot, contention.Fault{After: func() { b.cast("last", "b").Want("201") }})
	b.cast("slow", "a").Want("409 poll_full")
}

// The version is how a second read knows that a block was full all along.
func TestABlockThatGainsRoomChangesItsVersion(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		move  func(booth) testbed.Response
		pools []poll.Pool
	}{
		"withdrawal": {func(b booth) testbed.Response { return b.withdraw("v").Want("204") }, []poll.Pool{poll.Seats, 0}},
		"change":     {func(b booth) testbed.Response { return b.cast("v", "b").Want("200") }, []poll.Pool{0}},
		"resize":     {func(b booth) testbed.Response { return b.resize(100).Want("200") }, []poll.Pool{poll.Seats}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBooth(t, 1, `, "options": [{"id": "a", "capacity": 1}, {"id": "b"}]`+stayOpen)
			b.cast("v", "a").Want("201")
			p := b.stored()
			before := b.blocks(p, test.pools...)
			test.move(b)
			for i, after := range b.blocks(p, test.pools...) {
				if after.Taken == after.Seats || after.Version == before[i].Version {
					t.Errorf("block %+v became %+v; want room and another version", before[i], after)
				}
			}
		})
	}
}

func TestAWithdrawalFromABlockThatFillsMeanwhileEndsTheMark(t *testing.T) {
	t.Parallel()
	// Of 65 seats, block 0 has two.
	b := newBooth(t, 65, options+stayOpen)
	for block := range 64 {
		b.seatIn(block, voter(block))
	}
	b.beforeTheCommit(func() {
		b.seatIn(0, "last")
		testbed.Equal(t, "status", b.read().Status, poll.Full)
	})
	b.withdraw(voter(0)).Want("204")
	b.cast("late", "a").Want("201")
}
