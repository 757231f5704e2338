//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
)

func TestManyBallots(t *testing.T) {
	headcount := build(t, "./infra/headcount")
	row := newTable(t, "Ballots | Peak memory of `serve` | Peak memory of `polls export`")
	for _, ballots := range []int{sized(200, 10_000), sized(2000, 100_000)} {
		t.Run(strconv.Itoa(ballots), func(t *testing.T) {
			s := testbed.NewPolls(t, dynamoDBLocal)
			s.Backend("PUT /v1/polls/p", `{"title": "T", "capacity": 1000000}`).Want("201")
			inParallel(t, ballots, func(i int) error {
				s.Backend(fmt.Sprintf("PUT /v1/polls/p/ballot?voter=voter-%020d", i), "").Want("201")
				return nil
			})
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
			for pass := 0; pass < 50 && left(s) > 0; pass++ {
				s.Advance(time.Hour)
				_, err := s.Apps[0].Upkeep.Pass(t.Context())
				testbed.Must(t, err)
			}
			testbed.Equal(t, "items left", left(s), 0)
		})
	}
}

// left counts the table's items, apart from the progress of the migration.
func left(s *testbed.Stack) int {
	return len(slices.DeleteFunc(s.Items(), func(item dynamo.Item) bool { return item.Key().PK == "migration" }))
}
