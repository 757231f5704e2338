package dynamo

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"headcount/shared/platform/fault"
)

const (
	// TransactLimit is the most writes that a transaction takes.
	TransactLimit = 100
	// batchWriteLimit is the most writes that BatchWriteItem takes.
	batchWriteLimit = 25
)

// Write is one action on one item: a put, an update, a delete, or, with none
// of those set, a check of the condition alone.
type Write struct {
	Key    Key
	Put    Item
	Update string
	Delete bool
	If     string
	// Values must hold exactly the values that Update and If use.
	Values Item
}

func (w Write) item() Item {
	item := w.Key.item()
	maps.Copy(item, w.Put)
	return item
}

func (w Write) condition() *string {
	if w.If == "" {
		return nil
	}
	return &w.If
}

// Update applies one update. A failed condition is fault.ErrStale.
func (t *Table) Update(ctx context.Context, w Write) error {
	_, err := call(ctx, t, t.client.UpdateItem, &dynamodb.UpdateItemInput{
		TableName: &t.name, Key: w.Key.item(),
		UpdateExpression: &w.Update, ConditionExpression: w.condition(), ExpressionAttributeValues: w.Values,
	})
	return err
}

// UpdateAndRead is Update, and returns the item as the update left it.
func (t *Table) UpdateAndRead(ctx context.Context, w Write) (Item, error) {
	out, err := call(ctx, t, t.client.UpdateItem, &dynamodb.UpdateItemInput{
		TableName: &t.name, Key: w.Key.item(), ReturnValues: types.ReturnValueAllNew,
		UpdateExpression: &w.Update, ConditionExpression: w.condition(), ExpressionAttributeValues: w.Values,
	})
	if err != nil {
		return nil, err
	}
	return out.Attributes, nil
}

// Delete removes one item. A failed condition is fault.ErrStale.
func (t *Table) Delete(ctx context.Context, w Write) error {
	_, err := call(ctx, t, t.client.DeleteItem, &dynamodb.DeleteItemInput{
		TableName: &t.name, Key: w.Key.item(), ConditionExpression: w.condition(), ExpressionAttributeValues: w.Values,
	})
	return err
}

// Put replaces one item. A failed condition is fault.ErrStale.
func (t *Table) Put(ctx context.Context, w Write) error {
	_, err := call(ctx, t, t.client.PutItem, &dynamodb.PutItemInput{
		TableName: &t.name, Item: w.item(), ConditionExpression: w.condition(), ExpressionAttributeValues: w.Values,
	})
	return err
}

// Transact applies all of its writes, or none. DynamoDB does not queue a
// transaction behind one that holds its items: that is fault.ErrContended.
func (t *Table) Transact(ctx context.Context, writes ...Write) error {
	actions := make([]types.TransactWriteItem, len(writes))
	for i, w := range writes {
		switch {
		case w.Put != nil:
			actions[i].Put = &types.Put{TableName: &t.name, Item: w.item(), ConditionExpression: w.condition(),
				ExpressionAttributeValues: w.Values}
		case w.Update != "":
			actions[i].Update = &types.Update{TableName: &t.name, Key: w.Key.item(), UpdateExpression: &w.Update,
				ConditionExpression: w.condition(), ExpressionAttributeValues: w.Values}
		case w.Delete:
			actions[i].Delete = &types.Delete{TableName: &t.name, Key: w.Key.item(), ConditionExpression: w.condition(),
				ExpressionAttributeValues: w.Values}
		default:
			actions[i].ConditionCheck = &types.ConditionCheck{TableName: &t.name, Key: w.Key.item(),
				ConditionExpression: w.condition(), ExpressionAttributeValues: w.Values}
		}
	}
	_, err := call(ctx, t, t.client.TransactWriteItems, &dynamodb.TransactWriteItemsInput{TransactItems: actions})
	return err
}

// WriteAll applies puts and deletes that have no conditions, each on its own.
func (t *Table) WriteAll(ctx context.Context, writes ...Write) error {
	for batch := range slices.Chunk(writes, batchWriteLimit) {
		requests := make([]types.WriteRequest, len(batch))
		for i, w := range batch {
			if w.Delete {
				requests[i].DeleteRequest = &types.DeleteRequest{Key: w.Key.item()}
			} else {
				requests[i].PutRequest = &types.PutRequest{Item: w.item()}
			}
		}
		if err := t.writeBatch(ctx, requests); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) writeBatch(ctx context.Context, requests []types.WriteRequest) error {
	return fault.RetryDo(ctx, t.timing, func() error {
		out, err := call(ctx, t, t.client.BatchWriteItem,
			&dynamodb.BatchWriteItemInput{RequestItems: map[string][]types.WriteRequest{t.name: requests}})
		if err != nil {
			return err
		}
		requests = out.UnprocessedItems[t.name]
		if len(requests) > 0 {
			return fmt.Errorf("%w: %d writes unprocessed", fault.ErrContended, len(requests))
		}
		return nil
	})
}

// Purge deletes the items of a partition whose sort key is below before, or
// all of them if that is empty.
func (t *Table) Purge(ctx context.Context, partition, before string) error {
	var batch []Write
	for item, err := range t.Query(ctx, Range{Partitions: []string{partition}, Expect: 1000}) {
		if err != nil {
			return err
		}
		if before != "" && item.Key().SK >= before {
			break
		}
		batch = append(batch, Write{Key: item.Key(), Delete: true})
		if len(batch) == batchWriteLimit {
			if err := t.WriteAll(ctx, batch...); err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	return t.WriteAll(ctx, batch...)
}
