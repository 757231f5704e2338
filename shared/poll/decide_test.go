package poll

import (
	"errors"
	"slices"
	"testing"
	"time"

	"headcount/shared/poll/seats"
)

var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

const capped, uncapped = 0, 1

func newPoll(t testing.TB, change func(*Definition)) Poll {
	t.Helper()
	d := Definition{Title: "T", Capacity: 10, Options: []Option{{ID: "a", Capacity: 4}, {ID: "b"}}}
	change(&d)
	p, err := New("p", "incarnation", d, noon)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// left is how many seats are known to be free in some pools.
type left map[seats.PoolID]int

func (l left) room() seats.Room {
	r := seats.Room{Scarce: map[seats.PoolID]seats.Blocks{}}
	for pool, n := range l {
		r.Scarce[pool] = seats.Blocks{{Room: n}}
	}
	return r
}

func TestTheRulesAnswerEachSituation(t *testing.T) {
	plain := newPoll(t, func(*Definition) {})
	open := newPoll(t, func(d *Definition) { d.WhenFull = StayOpen })
	listed := newPoll(t, func(d *Definition) { d.Waitlist, d.MaxSeats = 5, 3 })
	listedClose := newPoll(t, func(d *Definition) { d.Waitlist, d.WhenFull = 5, CloseWhenFull })
	sale := newPoll(t, func(d *Definition) { d.HoldSeconds, d.MaxSeats, d.Final, d.WhenFull = 60, 3, true, CloseWhenFull })
	closed := newPoll(t, func(d *Definition) { d.ClosesAt = noon })
	early := newPoll(t, func(d *Definition) { d.OpensAt = noon.Add(time.Second) })
	final := newPoll(t, func(d *Definition) { d.Final, d.ClosesAt = true, noon })

	is := func(state State) Ballot { return Ballot{ID: "R", State: state, Choices: Choices{uncapped}, Seats: 1} }
	a, b, leave := Wish{Choices: Choices{capped}}, Wish{Choices: Choices{uncapped}}, Wish{Submission{Withdraw: true}, nil}
	with := func(w Wish, s Submission) Wish {
		s.Withdraw = w.Withdraw
		return Wish{s, w.Choices}
	}
	renamed, three := with(b, Submission{Name: new("Name")}), Submission{Seats: 3}
	stale, current := Submission{IfMatch: Ballot{}.ETag()}, Submission{IfMatch: is(Seated).ETag()}
	need := func(pool seats.PoolID, n int) seats.Need { return seats.Need{Pool: pool, Seats: n} }
	type needs = []seats.Need
	var nobody Ballot

	for name, c := range map[string]struct {
		poll    Poll
		has     Ballot
		left    left
		wish    Wish
		action  Action
		refusal error
		needs   needs
	}{
		"a newcomer":                      {plain, nobody, nil, a, Admit, nil, needs{need(SeatPool, 1), need(capped, 1)}},
		"one who withdrew is a newcomer":  {plain, is(Withdrawn), nil, b, Admit, nil, needs{need(SeatPool, 1)}},
		"a newcomer to a full option":     {plain, nobody, left{capped: 0}, a, Refuse, ErrOptionFull, nil},
		"a full poll outranks its option": {open, nobody, left{capped: 0, SeatPool: 0}, a, Refuse, ErrFull, nil},
		"a poll that has ended says so":   {plain, nobody, left{SeatPool: 0}, b, Refuse, ErrEnded, nil},
		"a newcomer waits, for any option": {listed, nobody, left{capped: 0, SeatPool: 0}, a, Join, nil,
			needs{WaitlistNeed}},
		"a newcomer to a full list":          {listed, nobody, left{SeatPool: 0, WaitlistPool: 0}, b, Refuse, ErrFull, nil},
		"nobody waits for an option unasked": {listed, nobody, left{capped: 0}, a, Refuse, ErrOptionFull, nil},
		"one may ask to wait for an option": {listed, nobody, left{capped: 0}, with(a, Submission{Wait: true}), Join, nil,
			needs{WaitlistNeed}},
		"a party that fits": {sale, nobody, left{capped: 3}, with(a, three), Admit, nil,
			needs{need(SeatPool, 3), need(capped, 3)}},
		"a party too large for the poll":   {sale, nobody, left{SeatPool: 2}, with(b, three), Refuse, ErrTooFew, nil},
		"a party too large for its option": {sale, nobody, left{capped: 2}, with(a, three), Refuse, ErrTooFew, nil},
		"a party too large waits": {listed, nobody, left{SeatPool: 2}, with(b, three), Join, nil,
			needs{WaitlistNeed}},
		"a party grows by the difference": {listed, is(Seated), left{SeatPool: 2}, with(b, three), Change, nil,
			needs{need(SeatPool, 2)}},
		"a party that cannot grow stays":     {listed, is(Seated), left{SeatPool: 1}, with(b, three), Refuse, ErrTooFew, nil},
		"a newcomer who is early":            {early, nobody, nil, b, Refuse, ErrNotOpen, nil},
		"closed outranks full":               {closed, nobody, left{SeatPool: 0}, b, Refuse, ErrClosed, nil},
		"a change":                           {plain, is(Seated), nil, a, Change, nil, needs{need(capped, 1)}},
		"a change after the last seat":       {plain, is(Seated), left{SeatPool: 0}, a, Refuse, ErrEnded, nil},
		"close freezes a full list poll":     {listedClose, is(Seated), left{SeatPool: 0}, leave, Refuse, ErrFull, nil},
		"a list stays open by default":       {listed, is(Seated), left{SeatPool: 0}, leave, Withdraw, nil, nil},
		"a hold changes when final and full": {sale, is(Held), left{SeatPool: 0}, a, Change, nil, needs{need(capped, 1)}},
		"a hold is given up when closed":     {final, is(Held), nil, leave, Withdraw, nil, nil},
		"a hold does not change when closed": {final, is(Held), nil, a, Refuse, ErrClosed, nil},
		"the same again, when closed":        {closed, is(Seated), nil, b, Keep, nil, nil},
		"a new name":                         {plain, is(Seated), nil, renamed, Change, nil, nil},
		"a new name, when closed":            {closed, is(Seated), nil, renamed, Keep, nil, nil},
		"final outranks closed":              {final, is(Seated), nil, leave, Refuse, ErrFinal, nil},
		"one who waits changes when full":    {listed, is(Waiting), left{capped: 0, SeatPool: 0}, a, Change, nil, nil},
		"one who waits leaves at any time":   {final, is(Waiting), nil, leave, Withdraw, nil, nil},
		"a barred voter":                     {closed, is(Revoked), nil, b, Refuse, ErrRevoked, nil},
		"an erased voter":                    {plain, is(Erased), nil, b, Refuse, ErrErased, nil},
		"a barred voter cannot lift a bar":   {plain, is(Revoked), nil, leave, Keep, nil, nil},
		"a withdrawal of nothing, any time":  {closed, nobody, nil, leave, Keep, nil, nil},
		"a tag that is current":              {plain, is(Seated), nil, with(leave, current), Withdraw, nil, nil},
		"a tag that is stale":                {closed, is(Seated), nil, with(a, stale), Refuse, ErrChanged, nil},
		"a stale tag on what is so already":  {plain, is(Seated), nil, with(b, stale), Keep, nil, nil},
		"a first cast after a withdrawal":    {plain, is(Withdrawn), nil, with(b, stale), Refuse, ErrChanged, nil},
	} {
		got := Decide(Situation{Poll: c.poll, Now: noon, Ballot: c.has, Room: c.left.room()}, c.wish)
		if got.Action != c.action || !errors.Is(got.Refusal, c.refusal) || !slices.Equal(got.Needs, c.needs) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
