//go:build bench

package votes

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"headcount/infra/test/simulation"
	"headcount/shared/platform/fault"
	"headcount/shared/poll/outboxtable"
)

// TestDrop is a poll with a waiting list, codes and events. The larger one needs more writes than a new table has.
func TestDrop(t *testing.T) {
	tb := newTable(t, crowdHeading)
	for _, c := range []struct {
		label    string
		platform simulation.Platform
		crowd    simulation.Crowd
		seats    int
		slow     bool
	}{
		{"2,000; 100; 1 s", simulation.Defaults, fierce, 100, false},
		{"1,500; 1,000; 2 s; a warm table", sized(750, seatInADrop), steady, 1000, false},
		{"the same on a new table", simulation.Defaults, steady, 1000, true},
	} {
		if c.slow && !everything {
			continue
		}
		tb.measure(c.label, c.platform, func(f *simulation.Fleet) []figure {
			rush, inLine, upload := drop(f, c.crowd, c.seats)
			return []figure{
				awake(rush), overtaking(rush), inLine, answeredAfter(rush), writeUnits(rush).atMost(20), readUnits(rush), upload,
				noFailures(rush),
			}
		})
	}
}

// drop runs such a poll, and checks its codes, its list and its events. The rush's write units include the outbox's
// deletes.
func drop(f *simulation.Fleet, crowd simulation.Crowd, seats int) (rush simulation.Rush, inLine, upload figure) {
	// The list is in proportion to the seats, so that the units of a seat can be compared.
	poll := vote(seats)
	poll.Waitlist, poll.Codes, poll.Notify = seats*3/10, true, true
	opens := f.Announce(poll)
	upload = report("Write units to upload a code", per(uploadCodes(f, seats), seats))
	rush = fill(f, opens, crowd, seats)
	f.TakeUsage()
	if events, moves := emptyOutbox(f), seats+poll.Waitlist; events < moves {
		f.T.Fatalf("%d voters got a seat or a place, but there were %d events", moves, events)
	}
	rush.Usage.WriteUnits += f.TakeUsage().WriteUnits
	checkCodes(f, seats)
	return rush, report("Overtaking within the list, ms", milliseconds(checkLine(f, rush, poll.Waitlist))), upload
}

func uploadCodes(f *simulation.Fleet, n int) (writeUnits int) {
	codes := make([]string, n)
	for i := range codes {
		codes[i] = fmt.Sprintf("CODE-%011d", i)
	}
	f.TakeUsage()
	f.Admin(http.MethodPost, simulation.PollPath+"/codes", simulation.Encode(map[string][]string{"codes": codes}))
	return f.TakeUsage().WriteUnits
}

// emptyOutbox deletes each event as its delivery would, and counts them.
func emptyOutbox(f *simulation.Fleet) (events int) {
	ctx, outbox := f.T.Context(), outboxtable.Table{DB: f.Table(), Timing: fault.DefaultTiming}
	for shard := range outboxtable.New.Shards {
		for event, err := range outbox.Due(ctx, outboxtable.New, shard, time.Now(), 1000) {
			f.Must(err)
			f.Must(outbox.Delete(ctx, event))
			events++
		}
	}
	return events
}

func checkCodes(f *simulation.Fleet, seats int) {
	codes := map[string]bool{}
	for _, ballot := range f.List("ballots") {
		codes[ballot.Code] = true
	}
	if len(codes) != seats || codes[""] {
		f.T.Fatalf("%d seats, but %d different codes; a voter has none: %t", seats, len(codes), codes[""])
	}
}

// checkLine fails unless the list is full, of just those who were told to wait, and nobody is behind a voter who
// arrived after their answer. It returns the longest time by which one arrived before a voter ahead of them.
func checkLine(f *simulation.Fleet, rush simulation.Rush, length int) (overtaking time.Duration) {
	line := f.List("waitlist")
	if told := rush.Count(simulation.Waiting); len(line) != length || told != length {
		f.T.Fatalf("a list of %d, but %d voters were told to wait and %d do", length, told, len(line))
	}
	voters := map[string]simulation.Voter{}
	for _, voter := range rush.Voters {
		voters[voter.Name] = voter
	}
	var lastArrived time.Duration
	for _, ballot := range line {
		voter := voters[ballot.Voter]
		if voter.Outcome != simulation.Waiting || voter.Answered < lastArrived {
			f.T.Fatalf("%+v is in line, behind a voter who arrived at %v", voter, lastArrived)
		}
		overtaking, lastArrived = max(overtaking, lastArrived-voter.Arrived), max(lastArrived, voter.Arrived)
	}
	return overtaking
}

// TestLongList measures the last voter to join a list, on instances that know nothing of the poll.
func TestLongList(t *testing.T) {
	tb, lengths := newTable(t, "Places on the list"), []int{200, 2000}
	if everything {
		lengths = append(lengths, 10_000)
	}
	for _, length := range lengths {
		tb.measureOnce(spell(float64(length)), simulation.Defaults, func(f *simulation.Fleet) []figure {
			const seats, perSecond = 10, 400
			poll, voters := vote(seats), seats+length-1
			poll.Waitlist = length
			open(f, poll, simulation.Crowd{Voters: voters, Span: time.Duration(voters) * time.Second / perSecond}, seats)
			time.Sleep(time.Minute)

			join := coldCost(f, cast("last", simulation.Cast{Choices: []string{"a"}}), http.StatusAccepted)
			read := coldCost(f, simulation.AsVoter(http.MethodGet, "last", nil), http.StatusAccepted)
			if waiting := f.Read().Waiting; waiting != length {
				f.T.Fatalf("%d of %d wait", waiting, length)
			}
			return []figure{
				report("Write units to join", join.WriteUnits).atMost(9), report("Read units to join", join.ReadUnits).atMost(56),
				report("Read units to read one's place", read.ReadUnits).atMost(8),
			}
		})
	}
}
