// Package tally reads polls with their counts: exactly for the backend, and through one shared tally for watchers.
package tally

import (
	"context"
	"iter"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"headcount/shared/platform/recent"
	"headcount/shared/poll"
	"headcount/shared/poll/lifecycle"
	"headcount/shared/poll/schedule"
)

const (
	// MaxPollsPerPage bounds the blocks that one page reads.
	MaxPollsPerPage = 100
	// maxPollsSearched bounds those of a page that is narrowed by status.
	maxPollsSearched = 500
	listReaders      = 8
	// maxBallotReaders bounds the appointments that one process tallies at a time, and so its memory.
	maxBallotReaders = 4
)

// Store has what a view needs besides the blocks.
type Store interface {
	SharedStore
	// Ballots lists the items of all voters. One that is erased meanwhile may come twice.
	Ballots(ctx context.Context, p poll.Poll, after string, pageSize int) iter.Seq2[poll.Listed[poll.Ballot], error]
	// CodeCount is how many codes the poll has, free or given.
	CodeCount(ctx context.Context, p poll.Poll) (int, error)
}

// Views reads polls.
type Views struct {
	store         Store
	polls         *lifecycle.Polls
	watched       recent.Cache[poll.View]
	ballotReaders *semaphore.Weighted
}

// New reads the polls that polls loads.
func New(store Store, polls *lifecycle.Polls) *Views {
	return &Views{store: store, polls: polls, ballotReaders: semaphore.NewWeighted(maxBallotReaders)}
}

// Read returns the backend's view of a poll, which is never stale.
func (v *Views) Read(ctx context.Context, id string) (poll.View, error) {
	return v.read(ctx, id, v.tally)
}

// ReadChanged is Read for the caller who has just changed a poll, and never shows a namesake. This instance's watchers
// see the change at once.
func (v *Views) ReadChanged(ctx context.Context, p poll.Poll) (poll.View, error) {
	v.Forget(p.ID)
	view, err := v.Read(ctx, p.ID)
	if err == nil && view.TokenScope != p.TokenScope() {
		err = poll.ErrNotFound
	}
	return view, err
}

// OfNew is the view of a poll as it was created.
func (v *Views) OfNew(p poll.Poll) poll.View {
	v.Forget(p.ID)
	t := poll.Tally{Votes: make([]int, len(p.Options))}
	if p.Codes {
		t.CodesFree, t.CodesOwed = new(0), new(0)
	}
	if p.Schedule != nil {
		t.Attendance = p.Schedule.Attendance(p.Slots, nil, p.ShowNames, p.CreatedAt)
	}
	return p.View(t, v.polls.Now())
}

// Forget drops what this instance shows to the watchers of a poll.
func (v *Views) Forget(id string) { v.watched.Drop(id) }

func (v *Views) read(
	ctx context.Context, id string, tally func(context.Context, poll.Poll) (poll.Tally, error),
) (view poll.View, err error) {
	err = v.polls.With(ctx, id, func(p poll.Poll) error {
		t, err := tally(ctx, p)
		if err == nil {
			view = p.View(t, v.polls.Now())
		}
		return err
	})
	return view, err
}

// List returns a page of polls, and the id after which the next page starts, if there is one. An empty status is any.
func (v *Views) List(
	ctx context.Context, of lifecycle.Selection, status poll.Status, limit int,
) (page []poll.View, next string, err error) {
	page = []poll.View{}
	for searched := 0; len(page) < limit && searched < maxPollsSearched; of.After = next {
		size := limit
		if status != "" {
			size = max(limit, 2*listReaders)
		}
		ids, more, err := v.polls.Page(ctx, of, size)
		if err != nil {
			return nil, "", err
		}
		views, err := v.readEach(ctx, ids)
		if err != nil {
			return nil, "", err
		}
		page = append(page, slices.DeleteFunc(views, func(view poll.View) bool {
			return view.ID == "" || status != "" && view.Status != status
		})...)
		if len(page) > limit {
			return page[:limit], page[limit-1].ID, nil
		}
		if !more {
			return page, "", nil
		}
		next, searched = ids[len(ids)-1], searched+len(ids)
	}
	return page, next, nil
}

// readEach leaves out the slots, and gives an empty view for a poll that has just been deleted.
func (v *Views) readEach(ctx context.Context, ids []string) ([]poll.View, error) {
	views := make([]poll.View, len(ids))
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(listReaders)
	for i, id := range ids {
		readers.Go(func() (err error) {
			views[i], err = v.read(ctx, id, v.tallyBlocks)
			return lifecycle.IgnoreNotFound(err)
		})
	}
	return views, readers.Wait()
}

func (v *Views) tally(ctx context.Context, p poll.Poll) (poll.Tally, error) {
	t, err := v.tallyBlocks(ctx, p)
	if err == nil && p.Schedule != nil {
		t.Attendance, err = v.attendance(ctx, p)
	}
	return t, err
}

// tallyBlocks reads what the blocks know, which costs the same for any number of ballots.
func (v *Views) tallyBlocks(ctx context.Context, p poll.Poll) (poll.Tally, error) {
	allocator, layout := v.polls.Seats, p.Layout
	t := poll.Tally{Began: v.polls.Now(), Generation: layout.Generation}
	room, err := allocator.Look(ctx, layout, nil, nil)
	if err != nil {
		return t, err
	}
	ids := slices.Concat(layout.Pool(poll.SeatPool).BlockIDs(), layout.Pool(poll.WaitlistPool).BlockIDs())
	blocks, err := allocator.Store.Blocks(ctx, layout, ids)
	if err != nil {
		return t, err
	}
	t.Waiting, blocks = min(blocks.In(poll.WaitlistPool).Taken(), p.Waitlist), blocks.In(poll.SeatPool)
	// One read can find each block full although the poll never was.
	if t.Full = blocks.Room() == 0; t.Full {
		if err := allocator.Prove(ctx, layout, room, poll.SeatPool, blocks); err != nil {
			return t, err
		}
	}
	t.Taken, t.Held = blocks.Taken(), min(blocks.Count(poll.HeldSeats), blocks.Taken())
	for _, block := range blocks {
		t.LastSeatedAt = slices.MaxFunc([]time.Time{t.LastSeatedAt, block.TakenAt}, time.Time.Compare)
	}
	for i, option := range p.Options {
		// A seat that changes hands during the read can be seen in two blocks.
		votes := min(blocks.Count(poll.Votes(i)), t.Taken)
		if option.Capacity > 0 {
			votes = min(votes, option.Capacity)
		}
		t.Votes = append(t.Votes, votes)
	}
	if p.Codes {
		var codes int
		codes, err = v.store.CodeCount(ctx, p)
		t.CodesFree, t.CodesOwed = new(codes-blocks.Count(poll.CodesGiven)), new(blocks.Count(poll.CodesOwed))
	}
	return t, err
}

// attendance reads every ballot of an appointment, of which there are at most 1,000.
func (v *Views) attendance(ctx context.Context, p poll.Poll) (none schedule.Attendance, _ error) {
	if err := v.ballotReaders.Acquire(ctx, 1); err != nil {
		return none, err
	}
	defer v.ballotReaders.Release(1)
	var attendees []schedule.Attendee
	counted := map[string]bool{}
	for listed, err := range v.store.Ballots(ctx, p, "", p.Capacity) {
		if err != nil {
			return none, err
		}
		if b := listed.Entry; b.State.HasSeat() && !counted[b.ID] {
			counted[b.ID] = true
			attendees = append(attendees, schedule.NewAttendee(b.Voter, b.Name, b.Choices))
		}
	}
	return p.Schedule.Attendance(p.Slots, attendees, p.ShowNames, v.polls.Now()), nil
}
