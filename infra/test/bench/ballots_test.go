//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/poll"
)

func TestManyBallots(t *testing.T) {
	headcount := build(t, "./infra/headcount")
	row := newTable(t, "Ballots | Peak memory of `serve` | Peak memory of `polls export`")
	for _, ballots := range []int{10_000, 100_000} {
		t.Run(strconv.Itoa(ballots), func(t *testing.T) {
			s := testbed.NewPolls(t, dynamoDBLocal)
			s.Backend("PUT /v1/polls/p", `{"title": "T", "capacity": 1000000}`).Want("201")
			seatMany(t, s.Apps[0].Polls.Store, ballots)
			address, server := serve(t, s, headcount)

			var file bytes.Buffer
			export := exec.Command(headcount, "polls", "export", "p", "--url", "http://"+address, "--api-key", testbed.APIKey)
			export.Stdout, export.Stderr = &file, os.Stderr
			testbed.Must(t, export.Start())
			var exportPeak float64
			for peak := peakMB(export.Process.Pid); peak > 0; peak = peakMB(export.Process.Pid) {
				exportPeak = peak
				time.Sleep(10 * time.Millisecond)
			}
			testbed.Must(t, export.Wait())
			testbed.Equal(t, "rows", bytes.Count(file.Bytes(), []byte("\n")), 1+ballots)
			row("%d | %.0f MB | %.0f MB", ballots, peakMB(server.Pid), exportPeak)

			s.Backend("DELETE /v1/polls/p", "").Want("204")
			testbed.Must(t, s.Apps[0].Polls.Sweep(t.Context()))
			testbed.Equal(t, "items left", len(s.Items()), 0)
		})
	}
}

// seatMany commits ballots without the reads of a cast.
func seatMany(t *testing.T, store poll.Store, n int) {
	t.Helper()
	p, err := store.Poll(t.Context(), "p")
	testbed.Must(t, err)
	inParallel(t, n, func(i int) error {
		name := fmt.Sprintf("voter-%020d", i)
		return store.Commit(t.Context(), p, poll.Move{To: &poll.Ballot{
			State: poll.Seated, ID: name, Voter: name, Revision: name, CastAt: p.CreatedAt, UpdatedAt: p.CreatedAt,
			Seat: poll.BlockID{Pool: poll.Seats, Index: i % p.SeatBlocks},
		}})
	})
}
