package poll

import (
	"errors"
	"slices"
	"testing"
	"time"
)

func TestTheRulesAnswerEachSituation(t *testing.T) {
	now := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	const capped, uncapped = 0, 1
	plain := Poll{Definition: Definition{WhenFull: CloseWhenFull, Options: []Option{{ID: "a", Capacity: 1}, {ID: "b"}}}}
	with := func(change func(*Poll)) Poll {
		p := plain
		change(&p)
		return p
	}
	open := with(func(p *Poll) { p.WhenFull = StayOpen })
	listed := with(func(p *Poll) { p.Waitlist = 5 })
	closed := with(func(p *Poll) { p.Closing = true })
	early := with(func(p *Poll) { p.OpensAt = now.Add(time.Second) })
	final := with(func(p *Poll) { p.Final, p.Closing = true, true })
	holds := func(state State) *Ballot { return &Ballot{State: state, Choices: Choices{uncapped}} }
	a, b, leave := wish{choices: Choices{capped}}, wish{choices: Choices{uncapped}}, wish{withdraw: true}
	renamed := wish{choices: b.choices, name: new("Name")}

	for name, c := range map[string]struct {
		poll    Poll
		held    *Ballot
		full    []Pool
		wish    wish
		action  action
		refusal error
		needs   []Pool
	}{
		"a newcomer":                        {plain, nil, nil, a, seat, nil, []Pool{capped, Seats}},
		"a newcomer to a full option":       {plain, nil, []Pool{capped}, a, refuse, ErrOptionFull, nil},
		"a full poll outranks its option":   {plain, nil, []Pool{capped, Seats}, a, refuse, ErrFull, nil},
		"a newcomer waits, for any option":  {listed, nil, []Pool{capped, Seats}, a, join, nil, []Pool{Places}},
		"a newcomer to a full list":         {listed, nil, []Pool{Seats, Places}, b, refuse, ErrFull, nil},
		"a newcomer who is early":           {early, nil, nil, b, refuse, ErrNotOpen, nil},
		"closed outranks full":              {closed, nil, []Pool{Seats}, b, refuse, ErrClosed, nil},
		"a change":                          {plain, holds(Seated), nil, a, change, nil, []Pool{capped}},
		"a change after the last seat":      {plain, holds(Seated), []Pool{Seats}, a, refuse, ErrFull, nil},
		"a withdrawal from an open poll":    {open, holds(Seated), []Pool{Seats}, leave, withdraw, nil, nil},
		"the same again, when closed":       {closed, holds(Seated), nil, b, keep, nil, nil},
		"a new name":                        {plain, holds(Seated), nil, renamed, change, nil, nil},
		"a new name, when closed":           {closed, holds(Seated), nil, renamed, keep, nil, nil},
		"final outranks closed":             {final, holds(Seated), nil, leave, refuse, ErrFinal, nil},
		"one who waits changes when full":   {listed, holds(Waiting), []Pool{capped, Seats}, a, change, nil, nil},
		"one who waits leaves at any time":  {final, holds(Waiting), nil, leave, withdraw, nil, nil},
		"a barred voter":                    {closed, holds(Revoked), nil, b, refuse, ErrRevoked, nil},
		"a barred voter cannot lift a bar":  {plain, holds(Revoked), nil, leave, keep, nil, nil},
		"a withdrawal of nothing, any time": {closed, nil, nil, leave, keep, nil, nil},
	} {
		got := decide(situation{poll: c.poll, now: now, held: c.held, full: c.full}, c.wish)
		if got.action != c.action || !errors.Is(got.refusal, c.refusal) || !slices.Equal(got.needs, c.needs) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
