package e2e_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/migrate/oldpolls"
	"headcount/shared/migrate/steps"
)

// pollMigration is that of a process which has just started.
func pollMigration(s *testbed.Stack) *steps.Sequence {
	return steps.OfPolls(s.Apps[1].Table, s.Now, s.Timing)
}

// unmigrated counts the polls of an old format, and the entries of the old list of polls to sweep.
func unmigrated(s *testbed.Stack) (n int) {
	for _, item := range s.Items() {
		if pk := item.Key().PK; pk == "unswept" || strings.HasPrefix(pk, "polls#") && oldpolls.IsOld(item) {
			n++
		}
	}
	return n
}

func TestAMigrationOfPollsThatIsKilledAgainAndAgainGoesOn(t *testing.T) {
	t.Parallel()
	s, stored := restore(t, formatTwo, testbed.EventsStayPending)
	kills := 0
	for ; unmigrated(s) > 0; kills++ {
		ctx, kill := context.WithCancel(t.Context())
		// Each process gets one write further. It dies before that lands or, every other time, just after.
		var writesLeft atomic.Int64
		writesLeft.Store(int64(kills))
		death := contention.Fault{Before: kill, Fail: kills%2 == 0, FailReply: kills%2 == 1}
		s.Dynamo.Intercept(func(call contention.Call) contention.Fault {
			if call.Writes() && writesLeft.Add(-1) < 0 {
				return death
			}
			return contention.Fault{}
		})
		_ = pollMigration(s).Run(ctx)
		kill()
		if kills == 100 {
			t.Fatal("the migration makes no progress")
		}
	}
	s.Dynamo.Intercept(nil)
	testbed.Equal(t, "it was killed many times", kills > 10, true)
	testbed.Must(t, pollMigration(s).Run(t.Context()))

	s.Dynamo.TakeUsage()
	_, err := pollMigration(s).Repeat(t.Context(), func() {})
	testbed.Must(t, err)
	testbed.Equal(t, "writes of a repeat", s.Dynamo.TakeUsage().WriteCalls, 0)
	stored.checkAnswers(t, s)
}

func TestTwoMigrationsOfPollsInARushOversellNothing(t *testing.T) {
	t.Parallel()
	s, _ := restore(t, formatTwo, testbed.EventsStayPending)
	migrate := func() {
		if err := pollMigration(s).Run(t.Context()); err != nil {
			t.Error(err)
		}
	}
	var casts []testbed.Response
	testbed.Together(migrate, migrate, func() {
		// This poll has one seat left.
		casts = testbed.AtOnce(20, func(i int) testbed.Response {
			return s.Backend(fmt.Sprint("PUT /v1/polls/resized/ballot?voter=", i), "")
		})
	})
	testbed.Equal(t, "casts", testbed.Outcomes(casts), map[string]int{"201": 1, "409 poll_full": 19})
	testbed.Equal(t, "items of an old format", unmigrated(s), 0)
}

func TestADeploymentOfPollsOnlyMigratesInTheBackground(t *testing.T) {
	t.Parallel()
	var stored fixture
	text, err := os.ReadFile(formatTwo)
	testbed.Must(t, errors.Join(err, json.Unmarshal(text, &stored)))
	s := testbed.NewPolls(t)
	load(t, s, stored.Items)
	testbed.Equal(t, "the sample has old polls", unmigrated(s) > 10, true)

	ctx, stop := context.WithCancel(t.Context())
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	background.Go(func() { s.Apps[0].Upkeep.Background(ctx) })
	testbed.Eventually(t, "the migration", func() bool { return unmigrated(s) == 0 })
}
