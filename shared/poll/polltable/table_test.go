package polltable_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/app/polling"
	"headcount/shared/platform/fault"
	"headcount/shared/poll"
	"headcount/shared/poll/polltable"
	"headcount/shared/poll/schedule"
	"headcount/shared/poll/seats"
)

// These tests say what the table must do for polls. They run on the embedded store and on DynamoDB Local, and send each
// kind of expression at least once.

var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

var firstBlock = seats.BlockID{Pool: poll.SeatPool}

// stored is a poll in a table of its own.
type stored struct {
	*polltable.Table
	t     *testing.T
	stack *testbed.Stack
	poll  poll.Poll
}

func store(t *testing.T, d poll.Definition) stored {
	t.Parallel()
	s := stored{t: t, stack: testbed.NewPolls(t)}
	s.Table = polling.New(s.stack.Host(), s.stack.Apps[0].Table).Table
	var err error
	d.Title = "T"
	s.poll, err = poll.New("p", "INC", d, noon)
	testbed.Must(t, err)
	testbed.Must(t, s.Create(t.Context(), s.poll))
	return s
}

func (s stored) stamp() poll.Stamp { return poll.NewStamp(noon, s.stack.Random) }

func (s stored) want(what string, got, want error) {
	s.t.Helper()
	if !errors.Is(got, want) {
		s.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// admission seats a voter in the first block.
func (s stored) admission(voter string) poll.Move {
	move := poll.Move{Stamp: s.stamp(), Picks: []seats.Pick{{Share: seats.Share{BlockID: firstBlock, Seats: 1}}}}
	next := s.poll.Admitted(poll.Ballot{ID: "R-" + voter, Voter: voter, Seats: 1, CastAt: noon}, move.Picks, move.Stamp)
	move.Steps = []poll.Step{{From: poll.Ballot{Voter: voter}, To: next}}
	return move
}

func (s stored) moveOf(b poll.Ballot, to poll.State) poll.Move {
	write := s.stamp()
	return poll.Move{Stamp: write, Steps: []poll.Step{{From: b, To: b.Moved(to, write)}}}
}

func (s stored) commit(move poll.Move) error { return s.Commit(s.t.Context(), s.poll, move) }

func (s stored) ballot(voter string) poll.Ballot {
	b, err := s.Ballot(s.t.Context(), s.poll, voter)
	testbed.Must(s.t, err)
	return b
}

func TestAPollReadsAsItWasSavedAndOnlyOneSaveOfAVersionWins(t *testing.T) {
	s := store(t, poll.Definition{Capacity: 3, OpensAt: noon.Add(time.Hour), Schedule: &schedule.Schedule{
		TimeZone: "Asia/Seoul", From: "2027-03-02", To: "2027-03-03", DayStart: "09:00", DayEnd: "11:00", SlotMinutes: 30,
	}})
	changed := s.poll
	changed.Title, changed.Next = "New", new(s.poll.Settings)
	saved, err := s.Save(t.Context(), s.poll, changed, noon)
	testbed.Must(t, err)
	read, err := s.Poll(t.Context(), "p")
	testbed.Must(t, err)
	testbed.Equal(t, "the poll", read, saved)
	_, err = s.Save(t.Context(), s.poll, s.poll, noon)
	s.want("a save of the old version", err, fault.ErrStale)
}

func TestAMoveCommitsOnlyOnTheItemAndTheRoomThatItRead(t *testing.T) {
	s := store(t, poll.Definition{Capacity: 1, HoldSeconds: 60})
	s.want("a first voter", s.commit(s.admission("v")), nil)
	s.want("a second voter", s.commit(s.admission("late")), fault.ErrStale)
	testbed.Equal(t, "the second voter's state", s.ballot("late").State, poll.Unknown)

	hold := s.ballot("v")
	testbed.Must(t, s.Lapse(t.Context(), s.poll, hold))
	s.want("a confirmation of a hold that was shown as expired", s.commit(s.moveOf(hold, poll.Seated)), fault.ErrStale)
	s.want("its expiry", s.commit(s.moveOf(hold, poll.Expired)), nil)
	s.want("a move from the old item", s.commit(s.moveOf(hold, poll.Expired)), fault.ErrStale)
	s.want("the second voter again", s.commit(s.admission("late")), nil)
}

func TestAFrozenLayoutTakesNoMoveAndKeepsItsSeatsWhenDealtAgain(t *testing.T) {
	s := store(t, poll.Definition{Capacity: 2})
	testbed.Must(t, s.commit(s.admission("v")))
	frozen, err := s.Freeze(t.Context(), s.poll.Layout)
	testbed.Must(t, err)
	s.want("a move", s.commit(s.moveOf(s.ballot("v"), poll.Withdrawn)), fault.ErrStale)
	_, err = s.SoldOut(t.Context(), s.poll.Layout)
	s.want("a read of the notes", err, seats.ErrOutdated)

	s.poll.Next = new(s.poll.Settings)
	s.poll.Next.Capacity = 5
	grown := s.poll.Decided(frozen, noon)
	for range 2 {
		testbed.Must(t, s.Deal(t.Context(), grown))
	}
	blocks, err := s.Blocks(t.Context(), grown.Layout, grown.Layout.BlockIDs())
	testbed.Must(t, err)
	testbed.Equal(t, "blocks, taken and room", []int{len(blocks), blocks.Taken(), blocks.Room()}, []int{5, 1, 4})
}

func TestAFreedSeatEndsANoteAndANoteFromBeforeItIsRefused(t *testing.T) {
	s := store(t, poll.Definition{Capacity: 1})
	full := func() bool {
		soldOut, err := s.SoldOut(t.Context(), s.poll.Layout)
		testbed.Must(t, err)
		return soldOut.Full(poll.SeatPool)
	}
	note := func() error { return s.NoteSoldOut(t.Context(), s.poll.Layout, poll.SeatPool, seats.Note{}) }
	testbed.Must(t, errors.Join(s.commit(s.admission("v")), note()))
	testbed.Equal(t, "full", full(), true)
	testbed.Must(t, s.commit(s.moveOf(s.ballot("v"), poll.Withdrawn)))
	s.want("the note again", note(), fault.ErrStale)
	testbed.Equal(t, "full", full(), false)
	s.want("an offer", s.NoteOffered(t.Context(), s.poll.Layout, 1), nil)
	s.want("an older offer", s.NoteOffered(t.Context(), s.poll.Layout, 0), fault.ErrStale)
}

func TestAPartyDrawsNoTicketBeyondItsLimit(t *testing.T) {
	s := store(t, poll.Definition{Capacity: 5, MaxSeats: 3})
	draw := seats.Draw{LaneID: seats.LaneID{Pool: poll.SeatPool}, Tickets: 3, Limit: 5, At: noon}
	lane, err := s.Draw(t.Context(), s.poll.Layout, draw)
	testbed.Must(t, err)
	testbed.Equal(t, "issued", lane.Issued, 3)
	_, err = s.Draw(t.Context(), s.poll.Layout, draw)
	s.want("three more", err, fault.ErrStale)
}

func TestACodeIsStoredOnceAndEitherGivenOrRemoved(t *testing.T) {
	s := store(t, poll.Definition{Capacity: 1, Codes: true})
	for _, want := range []int{2, 0} {
		added, err := s.AddCodes(t.Context(), s.poll, []string{"A", "B", "A"}, s.stamp())
		testbed.Must(t, err)
		testbed.Equal(t, "added", added, want)
	}
	claiming := func(code string) poll.Move {
		move := s.admission("v")
		move.Steps[0].To.Code, move.Claims = code, []poll.Claim{{FreeCode: poll.FreeCode{Text: code}, Receipt: "R-v"}}
		return move
	}
	s.want("a removal", s.RemoveCode(t.Context(), s.poll, "A"), nil)
	s.want("a claim of the removed code", s.commit(claiming("A")), fault.ErrStale)
	s.want("a claim of the other", s.commit(claiming("B")), nil)
	s.want("its removal", s.RemoveCode(t.Context(), s.poll, "B"), poll.ErrCodeGiven)
	free, err := s.FreeCodes(t.Context(), s.poll, 10)
	testbed.Must(t, err)
	testbed.Equal(t, "free codes", len(free), 0)
}

func TestAGuestCountsOnceAndTheFirstRefusalStays(t *testing.T) {
	s := store(t, poll.Definition{Capacity: 1, Guests: true, GuestsPerAddress: 2, RecordRefusals: true})
	first := s.stamp()
	for i, write := range []poll.Stamp{first, first, s.stamp()} {
		if err := s.CountGuest(t.Context(), s.poll, "address", write); err != nil {
			t.Errorf("write %d: %v", i, err)
		}
	}
	s.want("a third guest", s.CountGuest(t.Context(), s.poll, "address", s.stamp()), poll.ErrGuestLimit)

	refusal := poll.Attempt{Outcome: "poll_full", ArrivedAt: &noon}
	s.want("a refusal", s.RecordRefusal(t.Context(), s.poll, "v", refusal), nil)
	s.want("another", s.RecordRefusal(t.Context(), s.poll, "v", refusal), fault.ErrStale)
	for _, want := range []bool{true, false} {
		known, err := s.ForgetRefusal(t.Context(), s.poll, "v")
		testbed.Must(t, err)
		testbed.Equal(t, "known", known, want)
	}
}

func TestOneWatcherClaimsTheSharedTally(t *testing.T) {
	s := store(t, poll.Definition{Capacity: 1})
	none, err := s.SharedTally(t.Context(), s.poll)
	testbed.Must(t, err)
	revision, err := s.ClaimTally(t.Context(), s.poll, none, noon)
	testbed.Must(t, err)
	_, err = s.ClaimTally(t.Context(), s.poll, none, noon)
	s.want("a second claim", err, fault.ErrStale)
	for _, want := range []error{nil, fault.ErrStale} {
		s.want("a save", s.SaveTally(t.Context(), s.poll, revision, poll.Tally{Began: noon, Taken: 1}), want)
	}
	shared, err := s.SharedTally(t.Context(), s.poll)
	testbed.Must(t, err)
	testbed.Equal(t, "taken", shared.Taken, 1)
}

func TestASweepLeavesNothingOfAPollButItsTasks(t *testing.T) {
	s := store(t, poll.Definition{Capacity: 300, Waitlist: 2, Codes: true, HoldSeconds: 60})
	_, err := s.AddCodes(t.Context(), s.poll, []string{"A"}, s.stamp())
	testbed.Must(t, errors.Join(err, s.commit(s.admission("v")), s.Discard(t.Context(), s.poll, noon)))
	testbed.Must(t, s.SweepPoll(t.Context(), s.poll, noon))
	for _, item := range s.stack.Items() {
		if !strings.HasPrefix(item.Key().PK, "task#") {
			t.Errorf("%v is left", item.Key())
		}
	}
}
