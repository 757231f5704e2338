package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/smithy-go/middleware"
	"golang.org/x/sync/singleflight"

	"headcount/shared/platform/dynamo"
)

const (
	journalFile = "table.journal"
	// The journal is folded into the snapshot once it is larger than both this and the snapshot.
	minJournalBytes = 16 << 20
)

// journal lets the table outlive a killed process. No call returns, not even a read, until every write that it could
// have seen is in the file. Calls that wait together share one line (a group commit), which holds the items that
// changed as they were at a moment with no write in flight. So a line never holds half of a transaction, and applying
// it twice is harmless. The file is not synced to the disk, which would slow each call, so a power cut can lose lines.
type journal struct {
	table   *Table
	path    string
	started atomic.Bool

	// gate is held for reading by each write in flight, and for writing by whoever reads the table to save it.
	gate sync.RWMutex
	// mu guards dirty among the writes in flight.
	mu    sync.Mutex
	dirty map[dynamo.Key]bool
	// Writes are numbered as they begin. Those up to saved are in the file.
	begun, saved atomic.Int64
	commits      singleflight.Group

	file               *os.File
	size, snapshotSize int64
}

func (j *journal) attach(stack *middleware.Stack) error {
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("journal", j.around), middleware.After)
}

func (j *journal) around(
	ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
) (middleware.InitializeOutput, middleware.Metadata, error) {
	keys := writtenKeys(in.Parameters)
	if len(keys) > 0 {
		// A write that was abandoned on its way could land after its items were saved.
		ctx = context.WithoutCancel(ctx)
		j.beginWrite(keys)
	}
	out, metadata, err := next.HandleInitialize(ctx, in)
	if len(keys) > 0 {
		j.gate.RUnlock()
	}
	for seen := j.begun.Load(); j.started.Load() && j.saved.Load() < seen; {
		_, commitErr, _ := j.commits.Do("", func() (any, error) { return nil, j.commit(context.WithoutCancel(ctx)) })
		if commitErr != nil {
			return out, metadata, commitErr
		}
	}
	return out, metadata, err
}

func (j *journal) beginWrite(keys []dynamo.Key) {
	j.gate.RLock()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.begun.Add(1)
	for _, key := range keys {
		j.dirty[key] = true
	}
}

func writtenKeys(input any) (keys []dynamo.Key) {
	add := func(item dynamo.Item) { keys = append(keys, item.Key()) }
	switch in := input.(type) {
	case *dynamodb.PutItemInput:
		add(in.Item)
	case *dynamodb.UpdateItemInput:
		add(in.Key)
	case *dynamodb.DeleteItemInput:
		add(in.Key)
	case *dynamodb.BatchWriteItemInput:
		for _, request := range in.RequestItems[TableName] {
			if request.PutRequest != nil {
				add(request.PutRequest.Item)
			} else {
				add(request.DeleteRequest.Key)
			}
		}
	case *dynamodb.TransactWriteItemsInput:
		for _, action := range in.TransactItems {
			switch {
			case action.Put != nil:
				add(action.Put.Item)
			case action.Update != nil:
				add(action.Update.Key)
			case action.Delete != nil:
				add(action.Delete.Key)
			}
		}
	}
	return keys
}

func (j *journal) commit(ctx context.Context) error {
	j.gate.Lock()
	defer j.gate.Unlock()
	if err := j.appendDirty(ctx); err != nil || j.size < max(minJournalBytes, j.snapshotSize) {
		return err
	}
	return j.fold(ctx)
}

func (j *journal) save(ctx context.Context) error {
	j.gate.Lock()
	defer j.gate.Unlock()
	if j.file == nil {
		file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		j.file = file
	}
	// A kill may leave the new snapshot beside the old journal, whose last word on each item must then agree with it.
	if err := j.file.Truncate(j.size); err != nil {
		return err
	}
	if j.size > 0 {
		if err := j.appendDirty(ctx); err != nil {
			return err
		}
	}
	return j.fold(ctx)
}

func (j *journal) appendDirty(ctx context.Context) error {
	keys := slices.Collect(maps.Keys(j.dirty))
	if len(keys) == 0 {
		return nil
	}
	found, err := j.table.db.GetAll(ctx, keys)
	if err != nil {
		return err
	}
	items := make([]dynamo.Item, len(keys))
	for i, key := range keys {
		if items[i] = found[key]; items[i] == nil {
			items[i] = dynamo.Item{"pk": dynamo.S(key.PK), "sk": dynamo.S(key.SK)}
		}
	}
	line, err := encodeList(items)
	if err != nil {
		return err
	}
	// The next line overwrites what a failed write left.
	written, err := j.file.WriteAt(append(line, '\n'), j.size)
	if err != nil {
		return err
	}
	j.size += int64(written)
	j.markSaved()
	return nil
}

func (j *journal) fold(ctx context.Context) error {
	size, err := j.table.writeSnapshot(ctx)
	if err == nil {
		err = j.file.Truncate(0)
	}
	if err == nil {
		j.size, j.snapshotSize = 0, size
		j.markSaved()
	}
	return err
}

func (j *journal) markSaved() {
	clear(j.dirty)
	j.saved.Store(j.begun.Load())
}

// replay applies the journal to the table. A last line that a kill cut short was acknowledged to nobody.
func (j *journal) replay(ctx context.Context) error {
	data, err := os.ReadFile(j.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	whole := data[:bytes.LastIndexByte(data, '\n')+1]
	for line := range bytes.Lines(whole) {
		list, err := attributevalue.UnmarshalListJSON(line)
		if err == nil {
			err = j.table.apply(ctx, list)
		}
		if err != nil {
			return fmt.Errorf("cannot load %s; move it away to go on without the latest changes: %w", j.path, err)
		}
	}
	j.size = int64(len(whole))
	return nil
}

// close removes a journal that is empty, so that a `dev` which stopped in good order leaves its table in one file.
func (j *journal) close() error {
	j.gate.Lock()
	defer j.gate.Unlock()
	if j.file == nil {
		return nil
	}
	if err := j.file.Close(); err != nil || j.size > 0 {
		return err
	}
	return os.Remove(j.path)
}
