package outboxtable

import (
	"context"
	"iter"
	"slices"
	"strings"

	"headcount/shared/platform/dynamo"
)

// queues is in the order in which an event goes through them, if it is given up and then resent.
var queues = []Queue{New, Retries, GivenUp, New, Retries}

// IsEvent is true of the keys that Items reads.
func IsEvent(key dynamo.Key) bool {
	return slices.ContainsFunc(queues, func(q Queue) bool { return strings.HasPrefix(key.PK, q.Prefix) })
}

// Items yields the item of each event once. It reads in the direction in which events move, so it misses none that is
// postponed, given up or resent meanwhile, as a scan of the table could.
func (t Table) Items(ctx context.Context) iter.Seq2[dynamo.Item, error] {
	return func(yield func(dynamo.Item, error) bool) {
		seen := map[string]bool{}
		for _, q := range queues {
			// A page of each shard is held at once.
			for item, err := range t.DB.Query(ctx, dynamo.Range{Partitions: q.partitions(), Limit: 200, Backward: true}) {
				var event Event
				if err == nil {
					event, err = decode(item)
				}
				if (err != nil || !seen[event.ID]) && !yield(item, err) {
					return
				}
				seen[event.ID] = true
			}
		}
	}
}
