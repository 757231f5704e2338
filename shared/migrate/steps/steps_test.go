package steps_test

import (
	"errors"
	"fmt"
	"testing"

	"headcount/infra/test/testbed"
	"headcount/shared/migrate/steps"
)

func TestStepsGoOnFromThePageThatFailedAndThenCostNothing(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	var pages []string
	start := func(failAt string) *steps.Sequence {
		return steps.Of(s.Apps[0].Table, 2, func(step int, page string) error {
			if pages = append(pages, fmt.Sprint(step, page)); pages[len(pages)-1] == failAt {
				return errors.New("killed")
			}
			return nil
		})
	}
	testbed.Equal(t, "the failure", fmt.Sprint(start("1c").Run(t.Context())), "step 1, a test: killed")
	next := start("")
	testbed.Must(t, next.Run(t.Context()))
	testbed.Must(t, start("").Run(t.Context()))
	testbed.Equal(t, "pages", pages, []string{"1", "1b", "1c", "1c", "2", "2b", "2c"})
	s.Dynamo.TakeUsage()
	testbed.Must(t, next.Run(t.Context()))
	testbed.Equal(t, "calls", s.Dynamo.TakeUsage().Calls, map[string]int{})
}

func TestARepeatGoesThroughEveryPageItself(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	var pages []string
	overtaken := false
	sequence := steps.Of(s.Apps[0].Table, 2, func(step int, page string) error {
		if pages = append(pages, fmt.Sprint(step, page)); page != "b" || overtaken {
			return nil
		}
		overtaken = true
		return steps.Of(s.Apps[1].Table, 1, func(int, string) error { return nil }).Run(t.Context())
	})
	for _, want := range []string{"[1 1b 1 1b 1c 2 2b 2c]", "[1 1b 1c 2 2b 2c]"} {
		pages = nil
		report, err := sequence.Repeat(t.Context(), func() {})
		testbed.Must(t, err)
		testbed.Equal(t, "pages", fmt.Sprint(pages), want)
		testbed.Equal(t, "counters, each once", report.Counters, 6)
	}
}
