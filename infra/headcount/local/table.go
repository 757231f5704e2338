package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go/middleware"
	"github.com/google/renameio/v2/maybe"
)

var snapshotPath = filepath.Join(Dir, "table.json")

// Snapshot keeps an embedded table in a file. kumo can do that itself, but only
// if it is told before the program starts, and it does not save when it stops.
type Snapshot struct {
	client  *dynamodb.Client
	table   string
	changed atomic.Bool
}

// NewSnapshot watches the writes of every client that is later made from cloud.
func NewSnapshot(cloud *aws.Config, table string) *Snapshot {
	s := &Snapshot{client: dynamodb.NewFromConfig(*cloud), table: table}
	watch := middleware.InitializeMiddlewareFunc("snapshot", s.noteWrite)
	cloud.APIOptions = append(cloud.APIOptions, func(stack *middleware.Stack) error {
		return stack.Initialize.Add(watch, middleware.After)
	})
	return s
}

func (s *Snapshot) noteWrite(
	ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
) (middleware.InitializeOutput, middleware.Metadata, error) {
	operation := middleware.GetOperationName(ctx)
	if operation != "Query" && operation != "Scan" && !strings.Contains(operation, "Get") {
		defer s.changed.Store(true)
	}
	return next.HandleInitialize(ctx, in)
}

// Restore fills the table from the file, if there is one.
func (s *Snapshot) Restore(ctx context.Context) error {
	data, err := os.ReadFile(snapshotPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	items, err := attributevalue.UnmarshalListJSON(data)
	for i := 0; err == nil && i < len(items); i++ {
		if item, ok := items[i].(*types.AttributeValueMemberM); ok {
			_, err = s.client.PutItem(ctx, &dynamodb.PutItemInput{TableName: &s.table, Item: item.Value})
		} else {
			err = fmt.Errorf("entry %d is not an item", i)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot load %s; move it away to start afresh: %w", snapshotPath, err)
	}
	return nil
}

// Save writes the file if the table has changed. kumo answers a scan in one
// page and under one lock, so the file never holds half of a transaction.
func (s *Snapshot) Save(ctx context.Context) (err error) {
	if !s.changed.Swap(false) {
		return nil
	}
	defer func() {
		if err != nil {
			s.changed.Store(true)
		}
	}()
	scan, err := s.client.Scan(ctx, &dynamodb.ScanInput{TableName: &s.table})
	if err != nil {
		return err
	}
	items := make([]types.AttributeValue, len(scan.Items))
	for i, item := range scan.Items {
		items[i] = &types.AttributeValueMemberM{Value: item}
	}
	data, err := attributevalue.MarshalListJSON(items)
	if err != nil {
		return err
	}
	return maybe.WriteFile(snapshotPath, data, 0o600)
}
