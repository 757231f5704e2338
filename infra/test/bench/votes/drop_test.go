//go:build bench

package votes

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"headcount/infra/test/simulation"
	"headcount/shared/platform/fault"
	"headcount/shared/poll"
	"headcount/shared/poll/outboxtable"
)

// TestDrop is a poll with a waiting list, codes and events.
func TestDrop(t *testing.T) {
	dying := steady
	dying.Dying = 0.02
	for _, c := range []struct {
		name     string
		crowd    simulation.Crowd
		seats    int
		targetMS float64
	}{
		{"1500_for_1000_in_2s", steady, 1000, 25},
		{"2_percent_die", dying, 1000, 150},
		{"2000_for_100_in_1s", simulation.Crowd{Voters: 2000, Span: time.Second}, 100, 25},
		{"1500_for_1000_at_once", burst, 1000, 0},
	} {
		measure(t, c.name, *rounds, func(f *simulation.Fleet, seed uint64) []figure {
			// The list is in proportion to the seats, so that the units of a seat can be compared.
			definition := vote(c.seats)
			definition.Waitlist, definition.Codes, definition.Notify = c.seats*3/10, true, true
			f.Create(definition)
			upload := uploadCodes(f, c.seats)
			rush := fill(f, c.crowd, c.seats, seed)
			f.TakeUsage()
			events := emptyOutbox(f)
			rush.Usage.WriteUnits += f.TakeUsage().WriteUnits
			checkCodes(f, c.seats)
			inLine := checkLine(f, rush, definition.Waitlist)
			if moves := c.seats + definition.Waitlist; events < moves {
				f.T.Fatalf("%d voters got a seat or a place, but there were %d events", moves, events)
			}
			order := []figure{
				overtaking(rush).atMost(c.targetMS), report("The same within the list", milliseconds(inLine)),
			}
			if c.crowd.Span == 0 {
				order = []figure{report("Answers/s", rush.PerSecond())}
			}
			return slices.Concat(order, []figure{
				writeUnits(rush).atMost(20), report("Write units a code, to upload", per(upload, c.seats)),
				report("Events", events), answeredAfter(rush), failures(rush).atMost(0),
			}, costs(rush))
		})
	}
}

func uploadCodes(f *simulation.Fleet, n int) (writeUnits int) {
	codes := make([]string, n)
	for i := range codes {
		codes[i] = fmt.Sprintf("CODE-%011d", i)
	}
	f.TakeUsage()
	f.Must(f.Start().Polls.AddCodes(f.T.Context(), simulation.PollID, codes))
	return f.TakeUsage().WriteUnits
}

// emptyOutbox deletes each event as its delivery would, and counts them.
func emptyOutbox(f *simulation.Fleet) (events int) {
	ctx, outbox := f.T.Context(), outboxtable.Table{DB: f.Start().Table, Timing: fault.DefaultTiming}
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
	for receipt, err := range f.Start().Polls.AllReceipts(f.T.Context(), simulation.PollID) {
		f.Must(err)
		if receipt.Code != nil {
			codes[*receipt.Code] = true
		}
	}
	if len(codes) != seats {
		f.T.Fatalf("%d seats, but %d different codes", seats, len(codes))
	}
}

// checkLine fails unless the list is full, of just those who were told to wait, and nobody is behind a voter who
// arrived after their answer. It returns the longest time by which one arrived before a voter ahead of them.
func checkLine(f *simulation.Fleet, rush simulation.Rush, length int) (overtaking time.Duration) {
	line, _, err := f.Start().Polls.Waitlist(f.T.Context(), simulation.PollID, poll.ListCursor{}, length+1)
	f.Must(err)
	if told := rush.Count(simulation.Waiting); len(line) != length || told != length {
		f.T.Fatalf("a list of %d, but %d voters were told to wait and %d do", length, told, len(line))
	}
	voters := map[string]simulation.Voter{}
	for _, voter := range rush.Voters {
		voters[voter.Name] = voter
	}
	var lastArrived time.Duration
	for _, receipt := range line {
		voter := voters[*receipt.Voter]
		if voter.Outcome != simulation.Waiting || voter.Answered < lastArrived {
			f.T.Fatalf("%+v is in line, behind a voter who arrived at %v", voter, lastArrived)
		}
		overtaking, lastArrived = max(overtaking, lastArrived-voter.Arrived), max(lastArrived, voter.Arrived)
	}
	return overtaking
}

// TestLongList measures the last voter to join a list, on instances that know nothing of the poll.
func TestLongList(t *testing.T) {
	lastToJoin := func(f *simulation.Fleet, length int) []figure {
		const seats, perSecond = 10, 400
		ctx, definition := f.T.Context(), vote(seats)
		definition.Waitlist = length
		f.Create(definition)
		voters := seats + length - 1
		fill(f, simulation.Crowd{Voters: voters, Span: time.Duration(voters) * time.Second / perSecond}, seats, 0)
		time.Sleep(time.Minute)

		f.TakeUsage()
		_, _, err := f.Start().Polls.Cast(ctx, simulation.PollID, "last", []string{"a"})
		f.Must(err)
		join := f.TakeUsage()
		receipt, err := f.Start().Polls.Receipt(ctx, simulation.PollID, "last")
		f.Must(err)
		read := f.TakeUsage()
		view, err := f.Start().Polls.Read(ctx, simulation.PollID)
		f.Must(err)
		if receipt.State != poll.Waiting || view.Waiting != length {
			f.T.Fatalf("the last voter is %s, and %d of %d wait", receipt.State, view.Waiting, length)
		}
		return []figure{
			report("Write units to join", join.WriteUnits), report("Read units to join", join.ReadUnits),
			report("Read units to read one's place", read.ReadUnits), report("Position told", receipt.Position),
		}
	}
	var short []figure
	simulation.Run(t, func(f *simulation.Fleet) { short = lastToJoin(f, 200) })
	measure(t, "10000_against_200", 1, func(f *simulation.Fleet, _ uint64) []figure {
		long := lastToJoin(f, 10_000)
		for i := range long[:3] {
			long[i] = long[i].atMost(short[i].value)
		}
		return long
	})
}
