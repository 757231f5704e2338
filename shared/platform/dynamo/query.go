package dynamo

import (
	"cmp"
	"context"
	"iter"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/fault"
)

// Range selects items from one or more partitions.
type Range struct {
	Partitions []string
	// Ranked orders by the ranking index instead of by the sort key. The index
	// trails the table by a moment.
	Ranked bool
	// After is the position to start beyond, or empty for the start. Resuming
	// by position works even when the item that was there is gone.
	After string
	// Expect is about how many items the caller will take.
	Expect int
}

// Position is where an item stands in the range's order.
func (r Range) Position(item Item) string { return item.Text(r.sortKey()) }

func (r Range) sortKey() string {
	if r.Ranked {
		return RankingAttribute
	}
	return "sk"
}

// partition is the unread part of one partition.
type partition struct {
	key, after string
	buffered   []Item
	more       bool
}

// Query yields a range's items in order, merging its partitions. It holds one
// page of each, however long they are.
func (t *Table) Query(ctx context.Context, r Range) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		partitions := make([]*partition, len(r.Partitions))
		var firstPages errgroup.Group
		for i, key := range r.Partitions {
			// No sort key holds a control character, so each is beyond this one.
			partitions[i] = &partition{key: key, after: cmp.Or(r.After, "\x01"), more: true}
			firstPages.Go(func() error { return t.fill(ctx, r, partitions[i]) })
		}
		err := firstPages.Wait()
		for err == nil {
			var least *partition
			for _, p := range partitions {
				if len(p.buffered) > 0 && (least == nil || r.Position(p.buffered[0]) < r.Position(least.buffered[0])) {
					least = p
				}
			}
			if least == nil || !yield(least.buffered[0], nil) {
				return
			}
			least.buffered = least.buffered[1:]
			err = t.fill(ctx, r, least)
		}
		yield(nil, err)
	}
}

// fill reads a partition's next page once the last one is used up.
func (t *Table) fill(ctx context.Context, r Range, p *partition) error {
	if len(p.buffered) > 0 || !p.more {
		return nil
	}
	// A partition's share and a margin, so that one page of each usually does.
	share := r.Expect / len(r.Partitions)
	input := &dynamodb.QueryInput{
		TableName:                 &t.name,
		KeyConditionExpression:    new("pk = :pk AND " + r.sortKey() + " > :after"),
		ExpressionAttributeValues: Item{":pk": S(p.key), ":after": S(p.after)},
		Limit:                     new(int32(share + share/4 + 8)),
		ConsistentRead:            new(!r.Ranked),
	}
	if r.Ranked {
		input.IndexName = new(rankingIndex)
	}
	out, err := fault.Retry(ctx, t.timing, func() (*dynamodb.QueryOutput, error) { return call(ctx, t, t.client.Query, input) })
	if err != nil {
		return err
	}
	for _, item := range out.Items {
		p.buffered, p.after = append(p.buffered, item), r.Position(item)
	}
	p.more = len(out.LastEvaluatedKey) > 0
	return nil
}
