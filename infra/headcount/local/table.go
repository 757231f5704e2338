package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/google/renameio/v2/maybe"
	"github.com/sivchari/kumo"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
)

const (
	// TableName is the name of the embedded table.
	TableName = "headcount"
	// WholeTable is a page size at which the embedded table is scanned in one call. It sorts all items for each page.
	WholeTable = math.MaxInt32

	snapshotFile = "table.json"
)

// Table is an embedded table that is kept in a Home: as a snapshot, and a journal of the changes since.
type Table struct {
	// Cloud leads AWS clients to the table. After StartJournal, what they are told of it is in the journal.
	Cloud aws.Config
	// IsNew is true if the Home had no table.
	IsNew bool

	server *kumo.Server
	// db goes past the journal.
	db      *dynamo.Table
	path    string
	journal *journal
}

// OpenTable starts an embedded table with what the Home holds. It changes no file.
func (h *Home) OpenTable(ctx context.Context) (*Table, error) {
	server := kumo.NewServer()
	t := &Table{
		Cloud: Cloud(server.URL), server: server, path: filepath.Join(h.Dir, snapshotFile),
		db: dynamo.Open(Cloud(server.URL), TableName, Patient()),
	}
	t.journal = &journal{table: t, path: filepath.Join(h.Dir, journalFile), dirty: map[dynamo.Key]bool{}}
	t.Cloud.APIOptions = append(t.Cloud.APIOptions, t.journal.attach)
	if err := t.load(ctx); err != nil {
		server.Close()
		return nil, err
	}
	return t, nil
}

// Patient is a timing for calls that may carry the whole embedded table.
func Patient() fault.Timing {
	timing := fault.DefaultTiming
	timing.TableCall = time.Hour
	return timing
}

func (t *Table) load(ctx context.Context) error {
	if err := t.db.Create(ctx); err != nil {
		return err
	}
	data, err := os.ReadFile(t.path)
	if t.IsNew = errors.Is(err, fs.ErrNotExist); t.IsNew {
		return nil
	} else if err != nil {
		return err
	}
	list, err := attributevalue.UnmarshalListJSON(data)
	if err == nil {
		err = t.apply(ctx, list)
	}
	if err != nil {
		return fmt.Errorf("cannot load %s; move it away to start afresh: %w", t.path, err)
	}
	return t.journal.replay(ctx)
}

// apply writes a list of items. One that has nothing but its key stands for a deletion.
func (t *Table) apply(ctx context.Context, list []types.AttributeValue) error {
	writes := make([]dynamo.Write, len(list))
	for i, entry := range list {
		item, ok := entry.(*types.AttributeValueMemberM)
		if !ok {
			return fmt.Errorf("entry %d is not an item", i+1)
		}
		writes[i] = dynamo.Write{Key: dynamo.Item(item.Value).Key(), Put: item.Value, Delete: len(item.Value) == 2}
	}
	return t.db.WriteAll(ctx, writes...)
}

func encodeList(items []dynamo.Item) ([]byte, error) {
	list := make([]types.AttributeValue, len(items))
	for i, item := range items {
		list[i] = &types.AttributeValueMemberM{Value: item}
	}
	return attributevalue.MarshalListJSON(list)
}

// writeSnapshot replaces the snapshot, whole or not at all, and returns its size.
func (t *Table) writeSnapshot(ctx context.Context) (int64, error) {
	items, _, err := t.db.Scan(ctx, dynamo.Key{}, WholeTable)
	if err != nil {
		return 0, err
	}
	data, err := encodeList(items)
	if err == nil {
		err = maybe.WriteFile(t.path, data, 0o600)
	}
	if err != nil {
		return 0, fmt.Errorf("cannot write %s: %w", t.path, err)
	}
	return int64(len(data)), nil
}

// Save puts the whole table into the snapshot, and empties the journal.
func (t *Table) Save(ctx context.Context) error { return t.journal.save(ctx) }

// StartJournal saves the table, and from then on keeps each change before any caller hears of it.
func (t *Table) StartJournal(ctx context.Context) error {
	defer t.journal.started.Store(true)
	return t.Save(ctx)
}

// Close stops the table, and saves nothing.
func (t *Table) Close() error {
	t.server.Close()
	return t.journal.close()
}
