package poll

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// MaxPollsPerPage bounds the blocks that one listing reads.
	MaxPollsPerPage = 100
	listReaders     = 8
)

// View is a poll as callers see it.
type View struct {
	ID string `json:"id"`
	Definition
	Options   []OptionTally `json:"options,omitempty"`
	Slots     []SlotTally   `json:"slots,omitempty" doc:"An appointment's slots. A list of polls leaves them out."`
	Status    Status        `json:"status" enum:"scheduled,open,full,closed"`
	Taken     int           `json:"taken"`
	Waiting   int           `json:"waiting" doc:"How many are on the waiting list."`
	CreatedAt time.Time     `json:"created_at"`
	ClosedAt  *time.Time    `json:"closed_at" doc:"When the poll ended: by hand, by closes_at, or by its last seat under when_full close."`
	Chosen    *Chosen       `json:"chosen,omitempty" doc:"The time on which an appointment was settled."`
	// BestTimes has a route of its own. BestTimesWithPeople is the same list, with who can attend each.
	BestTimes           []Meeting  `json:"-"`
	BestTimesWithPeople []BestTime `json:"-"`
}

// OptionTally is an option with its votes.
type OptionTally struct {
	Option
	Votes int `json:"votes"`
}

// SlotTally is a slot with the number of voters who can attend it.
type SlotTally struct {
	Start     time.Time `json:"start"`
	Available int       `json:"available"`
	// Names is a pointer so that slots can be compared with ==.
	Names *[]string `json:"names,omitempty" nullable:"false" doc:"Under show_names, those who can attend and gave a name. A very large appointment lists only some."`
}

// Meeting is a time to meet, and how many voters can attend all of it.
type Meeting struct {
	Start     time.Time `json:"start"`
	End       time.Time `json:"end"`
	Available int       `json:"available"`
}

// BestTime is a meeting with those who can attend it.
type BestTime struct {
	Meeting
	Voters []string `json:"voters,omitzero" required:"false" nullable:"false" doc:"For the backend. An erased voter is counted, and not listed."`
	Names  []string `json:"names,omitzero" required:"false" nullable:"false" doc:"Under show_names, of those who gave one."`
}

// Chosen is the time on which an appointment was settled.
type Chosen struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// At is when it was chosen.
	At time.Time `json:"-"`
}

// Read returns a poll with its tallies, never stale.
func (s *Service) Read(ctx context.Context, id string) (View, error) {
	return withPoll(ctx, s, id, func(p Poll) (View, error) { return s.view(ctx, p) })
}

func (s *Service) view(ctx context.Context, p Poll) (View, error) {
	tally, err := s.tally(ctx, p)
	if err != nil {
		return View{}, err
	}
	return p.view(tally, s.Now()), nil
}

// List returns a page of the polls that allowed accepts, and the id after which the next page starts, if there is one.
func (s *Service) List(
	ctx context.Context, after string, limit int, allowed func(id string) bool,
) ([]View, string, error) {
	ids, next, err := s.pollIDs(ctx, after, limit, allowed)
	if err != nil {
		return nil, "", err
	}
	page := make([]View, len(ids))
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(listReaders)
	for i, id := range ids {
		readers.Go(func() error {
			return ignoreNotFound(s.onPoll(ctx, id, func(p Poll) error {
				tally, err := s.tallyBlocks(ctx, p)
				if err == nil {
					page[i] = p.view(tally, s.Now())
				}
				return err
			}))
		})
	}
	err = readers.Wait()
	return slices.DeleteFunc(page, func(view View) bool { return view.ID == "" }), next, err
}

// pollIDs never ends a page on a poll that allowed refuses, because the cursor would give its id away.
func (s *Service) pollIDs(
	ctx context.Context, after string, limit int, allowed func(string) bool,
) ([]string, string, error) {
	ids := []string{}
	for p, err := range s.Store.Polls(ctx, after, limit+1) {
		switch {
		case err != nil:
			return nil, "", err
		case !allowed(p.ID):
		case len(ids) == limit:
			return ids, ids[limit-1], nil
		default:
			ids = append(ids, p.ID)
		}
	}
	return ids, "", nil
}

func (p Poll) view(t Tally, now time.Time) View {
	view := View{
		ID: p.ID, Definition: p.Definition, Status: p.status(now, t.Full), Taken: t.Taken, Waiting: t.Waiting,
		CreatedAt: p.CreatedAt, ClosedAt: p.endedAt(now, t),
	}
	for i, option := range p.Options {
		view.Options = append(view.Options, OptionTally{Option: option, Votes: t.Votes[i]})
	}
	for i, slot := range t.Slots {
		view.Slots = append(view.Slots, SlotTally{Start: p.Slots[i], Available: slot.Available})
		if p.ShowNames {
			view.Slots[i].Names = new(pickText(t.Names, slot.Attendees))
		}
	}
	for _, window := range t.Best {
		start := p.Slots[window.Slot]
		best := BestTime{Meeting: Meeting{Start: start, End: p.Schedule.end(start), Available: window.Available}}
		if t.Voters != nil {
			best.Voters = pickText(t.Voters, window.Attendees)
		}
		if p.ShowNames {
			best.Names = pickText(t.Names, window.Attendees)
		}
		view.BestTimes = append(view.BestTimes, best.Meeting)
		view.BestTimesWithPeople = append(view.BestTimesWithPeople, best)
	}
	if !p.ChosenStart.IsZero() {
		start := p.ChosenStart.In(p.Slots[0].Location())
		view.Chosen = &Chosen{Start: start, End: p.Schedule.end(start), At: p.ChosenAt}
	}
	return view
}

// pickText lists the texts at the given indexes, without the empty ones.
func pickText(texts []string, indexes []int) []string {
	picked := []string{}
	for _, i := range indexes {
		if texts[i] != "" {
			picked = append(picked, texts[i])
		}
	}
	return picked
}

// endedAt is the first moment at which the poll ended in any way, if it has.
func (p Poll) endedAt(now time.Time, t Tally) *time.Time {
	var ends []time.Time
	if p.Closing {
		ends = append(ends, p.ClosedAt)
	}
	if p.expired(now) {
		ends = append(ends, p.ClosesAt)
	}
	if p.endsWhenFull() && t.Full {
		ends = append(ends, t.LastSeatedAt)
	}
	if len(ends) == 0 {
		return nil
	}
	return new(slices.MinFunc(ends, time.Time.Compare))
}
