package dynamo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

const (
	// RankingAttribute puts an item into the ranking index, and orders it there.
	RankingAttribute = "ranking"
	rankingIndex     = "by-ranking"
)

// Errors of Verify.
var (
	ErrNoTable     = errors.New("the table does not exist")
	ErrWrongSchema = errors.New("the table has the wrong schema")
)

// Schema is the table that the code needs. A test holds the template to it.
func Schema(name string) *dynamodb.CreateTableInput {
	keys := func(sortKey string) []types.KeySchemaElement {
		return []types.KeySchemaElement{
			{AttributeName: new("pk"), KeyType: types.KeyTypeHash},
			{AttributeName: &sortKey, KeyType: types.KeyTypeRange},
		}
	}
	return &dynamodb.CreateTableInput{
		TableName:   &name,
		BillingMode: types.BillingModePayPerRequest,
		AttributeDefinitions: []types.AttributeDefinition{
			{AttributeName: new("pk"), AttributeType: types.ScalarAttributeTypeS},
			{AttributeName: new("sk"), AttributeType: types.ScalarAttributeTypeS},
			{AttributeName: new(RankingAttribute), AttributeType: types.ScalarAttributeTypeS},
		},
		KeySchema: keys("sk"),
		GlobalSecondaryIndexes: []types.GlobalSecondaryIndex{{
			IndexName:  new(rankingIndex),
			KeySchema:  keys(RankingAttribute),
			Projection: &types.Projection{ProjectionType: types.ProjectionTypeAll},
		}},
	}
}

// Create makes the table unless it exists, and waits until it takes writes.
func (t *Table) Create(ctx context.Context) error {
	_, err := call(ctx, t, t.client.CreateTable, Schema(t.name))
	if _, exists := errors.AsType[*types.ResourceInUseException](err); err != nil && !exists {
		return err
	}
	waiter := dynamodb.NewTableExistsWaiter(t.client, func(o *dynamodb.TableExistsWaiterOptions) {
		o.MinDelay, o.MaxDelay = time.Second, 2*time.Second
	})
	return waiter.Wait(ctx, &dynamodb.DescribeTableInput{TableName: &t.name}, 2*time.Minute)
}

// Verify checks that the table exists with the keys and the index of Schema.
func (t *Table) Verify(ctx context.Context) error {
	out, err := call(ctx, t, t.client.DescribeTable, &dynamodb.DescribeTableInput{TableName: &t.name})
	if _, missing := errors.AsType[*types.ResourceNotFoundException](err); missing {
		return ErrNoTable
	} else if err != nil {
		return err
	}
	want, have := Schema(t.name), out.Table
	wantKeys := spellKeys(want.KeySchema, want.AttributeDefinitions)
	if keys := spellKeys(have.KeySchema, have.AttributeDefinitions); keys != wantKeys {
		return fmt.Errorf("%w: its keys are %s, and must be %s", ErrWrongSchema, keys, wantKeys)
	}
	wantKeys = spellKeys(want.GlobalSecondaryIndexes[0].KeySchema, want.AttributeDefinitions)
	if !slices.ContainsFunc(have.GlobalSecondaryIndexes, func(index types.GlobalSecondaryIndexDescription) bool {
		return aws.ToString(index.IndexName) == rankingIndex &&
			spellKeys(index.KeySchema, have.AttributeDefinitions) == wantKeys &&
			index.Projection != nil && index.Projection.ProjectionType == types.ProjectionTypeAll
	}) {
		return fmt.Errorf("%w: it needs the global index %s on %s, projecting all attributes", ErrWrongSchema, rankingIndex,
			wantKeys)
	}
	return nil
}

func spellKeys(keys []types.KeySchemaElement, attributes []types.AttributeDefinition) string {
	var parts []string
	for _, key := range keys {
		for _, attribute := range attributes {
			if name := aws.ToString(key.AttributeName); name == aws.ToString(attribute.AttributeName) {
				parts = append(parts, fmt.Sprintf("%s (%s, %s)", name, attribute.AttributeType, key.KeyType))
			}
		}
	}
	return strings.Join(parts, " and ")
}
