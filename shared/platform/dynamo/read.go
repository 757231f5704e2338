package dynamo

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"headcount/shared/platform/fault"
)

// batchGetLimit is the most keys that BatchGetItem takes.
const batchGetLimit = 100

// Get reads one item. It is empty if there is none.
func (t *Table) Get(ctx context.Context, key Key) (Item, error) {
	return fault.Retry(ctx, t.timing, func() (Item, error) {
		out, err := share(ctx, t, &t.gets, key.id, 1, t.client.GetItem,
			&dynamodb.GetItemInput{TableName: &t.name, Key: key.item(), ConsistentRead: new(true)})
		if err != nil {
			return nil, err
		}
		return out.Item, nil
	})
}

// GetSettled is Get, but waits out any transaction that is writing the item.
// A plain read can miss a write whose other half is already visible.
func (t *Table) GetSettled(ctx context.Context, key Key) (Item, error) {
	return fault.Retry(ctx, t.timing, func() (Item, error) {
		out, err := call(ctx, t, t.client.TransactGetItems, &dynamodb.TransactGetItemsInput{
			TransactItems: []types.TransactGetItem{{Get: &types.Get{TableName: &t.name, Key: key.item()}}},
		})
		if err != nil || len(out.Responses) == 0 {
			return nil, err
		}
		return out.Responses[0].Item, nil
	})
}

// GetAll reads the items that exist among keys, which may repeat. The result
// is no snapshot: each item is read at a moment of its own.
func (t *Table) GetAll(ctx context.Context, keys []Key) (map[Key]Item, error) {
	found := make(map[Key]Item, len(keys))
	if len(keys) == 1 {
		item, err := t.Get(ctx, keys[0])
		if len(item) > 0 {
			found[keys[0]] = item
		}
		return found, err
	}
	var distinct []map[string]types.AttributeValue
	asked := make(map[Key]bool, len(keys))
	for _, key := range keys {
		if !asked[key] {
			asked[key] = true
			distinct = append(distinct, key.item())
		}
	}
	for batch := range slices.Chunk(distinct, batchGetLimit) {
		if err := t.getBatch(ctx, batch, found); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (t *Table) getBatch(ctx context.Context, keys []map[string]types.AttributeValue, found map[Key]Item) error {
	return fault.RetryDo(ctx, t.timing, func() error {
		id := func() string { return batchID(keys) }
		out, err := share(ctx, t, &t.batches, id, len(keys), t.client.BatchGetItem, &dynamodb.BatchGetItemInput{
			RequestItems: map[string]types.KeysAndAttributes{t.name: {Keys: keys, ConsistentRead: new(true)}},
		})
		if err != nil {
			return err
		}
		for _, item := range out.Responses[t.name] {
			found[Item(item).Key()] = item
		}
		keys = out.UnprocessedKeys[t.name].Keys
		if len(keys) > 0 {
			return fmt.Errorf("%w: %d keys unprocessed", fault.ErrContended, len(keys))
		}
		return nil
	})
}

func (k Key) id() string { return strconv.Quote(k.PK) + strconv.Quote(k.SK) }

// batchID is the same for the same keys in any order.
func batchID(keys []map[string]types.AttributeValue) string {
	ids := make([]string, len(keys))
	for i, key := range keys {
		ids[i] = Item(key).Key().id()
	}
	slices.Sort(ids)
	return strings.Join(ids, "")
}
