package simulation

import (
	"bytes"
	"context"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

// The pace of the voting page, as shared/web/pages/src/vote/pace.js sets it.
const (
	shortestPause = 2 * time.Second
	longestPause  = 20 * time.Second
	// longestThrottledPause bounds the pause that doubles with each refused read.
	longestThrottledPause = time.Minute
	pauseAfterCast        = 1150 * time.Millisecond
	// ballotGap is the least time between two reads of a ballot that does not wait.
	ballotGap = 10 * time.Second
	// ballotDelay is when a ballot is read after a change of the poll that hardly concerns it.
	ballotDelay = 30 * time.Second
)

// gathering is over how long before a rush its voters open their pages.
const gathering = 30 * time.Second

// page is one voter's open voting page. It reads nothing while their cast is under way.
type page struct {
	fleet             *Fleet
	voter             *Voter
	dice              *rand.Rand
	casting, answered chan struct{}

	// pause grows while the poll does not change, and floor while reads are refused.
	pause, floor time.Duration
	view         []byte
	// outcome is Refused for as long as the voter has no ballot.
	outcome Outcome
	// ballotDue is zero while there is no cause to read the ballot.
	ballotRead, ballotDue time.Time
}

// openPages opens a page for each voter at some moment before the start.
func (f *Fleet) openPages(start time.Time, voters []Voter) (pages []*page, closeAll func()) {
	ctx, cancel := context.WithCancel(f.T.Context())
	var open sync.WaitGroup
	for i := range voters {
		p := &page{
			fleet: f, voter: &voters[i], dice: f.newDice(), casting: make(chan struct{}), answered: make(chan struct{}),
			pause: shortestPause, floor: shortestPause, outcome: Refused,
		}
		pages = append(pages, p)
		open.Go(func() {
			if sleep(ctx, time.Until(start)-between(p.dice, 0, gathering)) {
				p.run(ctx)
			}
		})
	}
	return pages, func() {
		cancel()
		open.Wait()
	}
}

func (p *page) run(ctx context.Context) {
	ballot := AsVoter(http.MethodGet, p.voter.Name, nil)
	p.fleet.Send(Request{Method: http.MethodGet, Target: "/p/" + pollID})
	p.ballotDue = time.Now()
	for casting := p.casting; ; {
		select {
		case <-time.After(p.read(ballot)):
		case <-ctx.Done():
			return
		case <-casting:
			<-p.answered
			casting, p.outcome, p.view = nil, p.voter.Outcome, nil
			p.ballotRead, p.ballotDue = time.Now(), time.Time{}
			if !sleep(ctx, pauseAfterCast) {
				return
			}
		}
	}
}

// read reads the poll, and the ballot if that is due. It returns the pause before the next read.
func (p *page) read(ballot Request) time.Duration {
	reply := p.fleet.Send(Request{Method: http.MethodGet, Target: PollPath, Bearer: ballot.Bearer})
	if !reply.asksForRepeat() {
		p.notice(reply)
		if !p.ballotDue.IsZero() && !time.Now().Before(p.ballotDue) {
			if reply = p.fleet.Send(ballot); !reply.asksForRepeat() {
				p.ballotRead, p.ballotDue = time.Now(), time.Time{}
			}
		}
	}
	if reply.asksForRepeat() {
		p.floor = min(2*p.floor, longestThrottledPause)
		return between(p.dice, p.floor, p.floor*3/2)
	}
	p.floor = max(shortestPause, p.floor*2/3)
	return max(p.pause, p.floor)
}

// notice compares a view with the one before. A poll that only fills tells nothing new about a ballot.
func (p *page) notice(reply Reply) {
	before := p.view
	if p.view = reply.Body; bytes.Equal(before, p.view) {
		p.pause = min(p.pause*3/2, longestPause)
		return
	}
	if p.pause = shortestPause; before == nil {
		return
	}
	was, is := Decode[View](Reply{Body: before}), Decode[View](reply)
	grew := is.Taken + is.Waiting - was.Taken - was.Waiting
	switch hasBallot := p.outcome < Refused; {
	case p.outcome == Waiting && is.Waiting < was.Waiting:
		p.ballotDue = time.Now()
	case p.outcome == Seated && grew <= 0, !hasBallot && grew > 0 && grew <= max(1, is.MaxSeats):
		p.ballotDue = p.ballotRead.Add(ballotGap)
	case p.ballotDue.IsZero():
		p.ballotDue = time.Now().Add(ballotDelay)
	}
}

// Watch has strangers read the poll at a fixed pace, evenly spread over the pause, until stop is called. It shows what
// a view costs. send finds each watcher an instance.
func Watch(watchers int, pause time.Duration, send func(watcher int, r Request) Reply) (stop func() (views int)) {
	var (
		stops  []func()
		counts = make([]int, watchers)
	)
	for i := range watchers {
		stops = append(stops, every(pause*time.Duration(i)/time.Duration(watchers), pause, func() {
			if send(i, Request{Method: http.MethodGet, Target: PollPath}).Status == http.StatusOK {
				counts[i]++
			}
		}))
	}
	return func() (views int) {
		var leaving sync.WaitGroup
		for _, stop := range stops {
			leaving.Go(stop)
		}
		leaving.Wait()
		for _, count := range counts {
			views += count
		}
		return views
	}
}
