package dynamo

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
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
	// From and Through, if set, are the first and the last position to include. Nothing outside them is read or billed.
	From, Through string
	// Expect is about how many items the caller will take.
	Expect int
	// Limit, if set, is exactly how many items each call reads, in place of an estimate from Expect.
	Limit int
	// Sparse says that the caller skips items. If the first page of a partition is not enough, the next ones are large.
	Sparse bool
	// Backward reads from the last position to the first. It cannot be combined with From or Through.
	Backward bool
	// Only, if set, lists the attributes to read, with commas between. The sort key must be among them.
	Only string
}

const (
	// sparsePage is the least size of a later page of a sparse range.
	sparsePage = 500
	// No sort key holds a control character, so a position with beforeAll added sorts before every later position.
	// afterAll is the last character of Unicode.
	beforeAll, afterAll = "\x01", "\U0010FFFF"
)

// Position is where an item stands in the range's order.
func (r Range) Position(item Item) string {
	if text, ok := item[r.sortKey()].(*types.AttributeValueMemberS); ok {
		return text.Value
	}
	return ""
}

func (r Range) before(a, b Item) bool { return r.Position(a) < r.Position(b) != r.Backward }

func (r Range) sortKey() string {
	if r.Ranked {
		return RankingAttribute
	}
	return "sk"
}

// pageSize is by default a partition's share and a margin, so that one page of each usually does.
func (r Range) pageSize(first bool) int {
	share := r.Expect / len(r.Partitions)
	size := cmp.Or(r.Limit, share+share/4+8)
	if r.Sparse && !first {
		return max(size, sparsePage)
	}
	return size
}

// partition is the unread part of one partition.
type partition struct {
	key, after string
	buffered   []Item
	more, read bool
}

// Query yields a range's items in order, merging its partitions. It holds one
// page of each, however long they are.
func (t *Table) Query(ctx context.Context, r Range) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		partitions := make([]*partition, len(r.Partitions))
		var firstPages errgroup.Group
		for i, key := range r.Partitions {
			partitions[i] = &partition{key: key, after: r.After, more: true}
			firstPages.Go(func() error { return t.fill(ctx, r, partitions[i]) })
		}
		err := firstPages.Wait()
		for err == nil {
			var least *partition
			for _, p := range partitions {
				if len(p.buffered) > 0 && (least == nil || r.before(p.buffered[0], least.buffered[0])) {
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
	input := &dynamodb.QueryInput{
		TableName:                 &t.name,
		KeyConditionExpression:    new("pk = :pk AND " + r.sortKey() + " > :after"),
		ExpressionAttributeValues: Item{":pk": S(p.key), ":after": S(cmp.Or(p.after, beforeAll))},
		Limit:                     new(int32(r.pageSize(!p.read))),
		ConsistentRead:            new(!r.Ranked),
	}
	if r.Backward {
		input.KeyConditionExpression, input.ScanIndexForward = new("pk = :pk AND "+r.sortKey()+" < :after"), new(false)
		input.ExpressionAttributeValues[":after"] = S(cmp.Or(p.after, afterAll))
	}
	if r.From != "" || r.Through != "" {
		low, high := max(r.From, p.after+beforeAll), cmp.Or(r.Through, afterAll)
		if low > high {
			p.more = false
			return nil
		}
		input.KeyConditionExpression = new("pk = :pk AND " + r.sortKey() + " BETWEEN :low AND :high")
		input.ExpressionAttributeValues = Item{":pk": S(p.key), ":low": S(low), ":high": S(high)}
	}
	if r.Only != "" {
		input.ProjectionExpression = &r.Only
	}
	if r.Ranked {
		input.IndexName = new(rankingIndex)
	}
	out, err := fault.Retry(ctx, t.timing, func() (*dynamodb.QueryOutput, error) {
		id := func() string {
			return fmt.Sprintf("%q %d %t %t",
				[]string{p.key, p.after, r.From, r.Through, r.Only}, *input.Limit, r.Ranked, r.Backward)
		}
		return share(ctx, t, &t.queries, id, 1, t.client.Query, input)
	})
	if err != nil {
		return err
	}
	for _, item := range out.Items {
		p.buffered, p.after = append(p.buffered, item), r.Position(item)
	}
	p.more, p.read = len(out.LastEvaluatedKey) > 0, true
	return nil
}

// Scan reads a page of the whole table, beyond a key or, given the zero Key, from the start. After the last page, next
// is the zero Key.
func (t *Table) Scan(ctx context.Context, after Key, limit int) (items []Item, next Key, err error) {
	input := &dynamodb.ScanInput{TableName: &t.name, Limit: new(int32(limit)), ConsistentRead: new(true)}
	if after != (Key{}) {
		input.ExclusiveStartKey = after.item()
	}
	out, err := fault.Retry(ctx, t.timing, func() (*dynamodb.ScanOutput, error) {
		return call(ctx, t, t.client.Scan, input)
	})
	if err != nil {
		return nil, Key{}, err
	}
	for _, item := range out.Items {
		items = append(items, item)
	}
	return items, Item(out.LastEvaluatedKey).Key(), nil
}
