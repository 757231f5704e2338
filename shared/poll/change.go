package poll

import (
	"cmp"
	"slices"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/poll/seats"
)

// Patch is a correction of a poll. A nil field stays, and a zero time removes a limit.
type Patch struct {
	Title, Description *string
	Capacity, Waitlist *int
	OpensAt, ClosesAt  *time.Time
	// Options changes those whose id is known, in the fields that are set, and adds the others.
	Options []Option
	// LastDay extends an appointment.
	LastDay *string
}

// SetsLimits is true if the patch names the capacity or a time, which a poll that has ended refuses even unchanged.
func (patch Patch) SetsLimits() bool {
	return patch.Capacity != nil || patch.OpensAt != nil || patch.ClosesAt != nil
}

// Patched is the settings with a patch applied. It checks all that does not depend on the seats.
func (s Settings) Patched(patch Patch) (next Settings, err error) {
	next = s
	set(&next.Title, patch.Title)
	set(&next.Description, patch.Description)
	set(&next.Capacity, patch.Capacity)
	set(&next.Waitlist, patch.Waitlist)
	set(&next.OpensAt, patch.OpensAt)
	set(&next.ClosesAt, patch.ClosesAt)
	if next.Waitlist < s.Waitlist {
		return s, fault.InvalidField("waitlist", "the list can only be made longer; send %d or more", s.Waitlist)
	}
	if next.Options, err = s.patchedOptions(patch.Options); err != nil {
		return s, err
	}
	if patch.LastDay != nil {
		if s.Schedule == nil {
			return s, fault.InvalidField("schedule", "only an appointment has days, and this poll has no schedule")
		}
		extended, slots, err := s.Schedule.Extend(s.Slots, *patch.LastDay)
		if err != nil {
			return s, err
		}
		next.Schedule, next.Slots = &extended, slots
	}
	next.Definition = next.Normalized()
	if err := next.check(); err != nil {
		return s, err
	}
	if s.Closed && (patch.SetsLimits() || !s.SameRules(next)) {
		return s, errClosedByHand
	}
	return next, nil
}

var errClosedByHand = conflict(ErrClosed.Code,
	"the poll was closed by hand, so only its texts can change; reopen it first")

func set[T any](field, to *T) {
	if to != nil {
		*field = *to
	}
}

func (d Definition) patchedOptions(patches []Option) ([]Option, error) {
	options := slices.Clone(d.Options)
	for i, patch := range patches {
		option, at := Option{ID: patch.ID, Label: patch.ID}, d.optionIndex(patch.ID)
		if at >= 0 {
			option = options[at]
		}
		switch field := optionField(i, "capacity"); {
		case at < 0 || patch.Capacity == 0:
		case option.Capacity == 0:
			return nil, fault.InvalidField(field, "option %q has no cap, and cannot be given one; add a new option", patch.ID)
		case patch.Capacity < option.Capacity:
			return nil, fault.InvalidField(field, "a cap can only be raised; send %d or more", option.Capacity)
		}
		option.Label, option.Capacity = cmp.Or(patch.Label, option.Label), cmp.Or(patch.Capacity, option.Capacity)
		if err := option.check(i, Definition{Options: patches}.optionIndex(patch.ID)); err != nil {
			return nil, err
		}
		if at >= 0 {
			options[at] = option
		} else {
			options = append(options, option)
		}
	}
	return options, nil
}

// SameRules is true if every request for a ballot is judged alike under both settings.
func (s Settings) SameRules(other Settings) bool {
	return s.sameLimits(other) && s.Closed == other.Closed && s.Waitlist == other.Waitlist &&
		len(s.Slots) == len(other.Slots) &&
		slices.EqualFunc(s.Options, other.Options, func(a, b Option) bool { return a.Capacity == b.Capacity })
}

func (s Settings) sameLimits(other Settings) bool {
	return s.Capacity == other.Capacity && s.OpensAt.Equal(other.OpensAt) && s.ClosesAt.Equal(other.ClosesAt)
}

// staysEnded is true if the last seat has ended the poll, and the next settings do not undo that.
func (s Settings) staysEnded(next Settings, blocks seats.Blocks) bool {
	return s.EndsWhenFull() && blocks.In(SeatPool).Room() == 0 && next.EndsWhenFull() && next.Capacity <= s.Capacity
}

// JudgeLimits refuses a capacity or times that the seats do not allow.
func (s Settings) JudgeLimits(next Settings, blocks seats.Blocks) error {
	switch {
	case s.staysEnded(next, blocks):
		return ErrEnded
	case next.Capacity < blocks.In(SeatPool).Taken():
		return ErrBelowTaken
	}
	return nil
}

// Decided is the poll once its pending change has been judged against all of its frozen blocks. It is on a new layout
// even if the change is refused, because that is what ends the freeze.
func (p Poll) Decided(frozen seats.Blocks, now time.Time) Poll {
	next := *p.Next
	if !p.sameLimits(next) && p.JudgeLimits(next, frozen) != nil {
		next = p.Settings
	}
	if next.Closed && next.ClosedAt.IsZero() {
		next.ClosedAt = now
	}
	if next.Capacity != p.Capacity {
		next.ResizedAt = now
	}
	// Seats that were retired from a poll that had ended come back with any change that opens it again.
	staysOver := next.StatusAt(now, false) == Closed || p.staysEnded(next, frozen)
	pools := next.pools()
	for i, pool := range pools {
		blocks := frozen.In(pool.ID)
		pools[i].Free -= blocks.Taken()
		if p.Codes && len(blocks) >= seats.UsualBlocks {
			pools[i].Blocks = len(blocks) // More would have no codes on their shelves.
		}
		if staysOver && len(blocks) > 0 {
			pools[i].Free = min(pools[i].Free, max(0, blocks.Room()+pool.Free-p.CapacityOf(pool.ID)))
		}
	}
	p.Settings, p.Layout, p.Next, p.Dealing = next, p.Layout.Next(pools), nil, true
	return p
}
