package steps

import (
	"context"

	"headcount/shared/platform/dynamo"
)

// Of makes a sequence of steps that each have the pages "", "b" and "c".
func Of(db *dynamo.Table, steps int, work func(step int, page string) error) *Sequence {
	sequence := newSequence(db)
	for n := 1; n <= steps; n++ {
		sequence.steps = append(sequence.steps, step{n, "a test", func(_ context.Context, r request) (string, Report, error) {
			return map[string]string{"": "b", "b": "c"}[r.position], Report{Counters: 1}, work(n, r.position)
		}})
	}
	return sequence
}
