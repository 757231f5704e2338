package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"headcount/shared/counter/countertable"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
)

// A restore keeps a bookmark in the table while it is under way. By that, a second run tells a table that the first
// left half full from one that holds somebody's data.
var (
	bookmarkKey  = dynamo.Key{PK: "restore", SK: "bookmark"}
	bookmarkKind = dynamo.NewKind[bookmark]("bookmark of a restore", 1)
)

type bookmark struct {
	// SHA256 names the dump, whose first Items items are in the table.
	SHA256 string `dynamodbav:"sha256"`
	Items  int    `dynamodbav:"written"`
}

func (b bookmark) put() dynamo.Write {
	return dynamo.Write{Key: bookmarkKey, Put: bookmarkKind.Encode(b)}
}

// Open checks the dump in a file, and returns it with the way to close it. A pipe is copied first, since a dump is read
// twice.
func Open(file *os.File) (File, func(), error) {
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		dump, err := Check(file)
		return dump, func() {}, err
	}
	copied, err := tempFile()
	if err != nil {
		return File{}, func() {}, err
	}
	var dump File
	if _, err = io.Copy(copied, file); err == nil {
		dump, err = Check(copied)
	}
	return dump, func() { closeTemp(copied) }, err
}

// Restored is what a restore did.
type Restored struct {
	Items int `json:"items"`
	// Resumed is how many of them an earlier run had written.
	Resumed int `json:"resumed"`
}

// Restore writes a dump into a table that is empty, or that holds what an earlier restore of the same dump left.
func (t Table) Restore(ctx context.Context, dump File) (Restored, error) {
	mark, err := t.beginRestore(ctx, dump)
	if err != nil {
		return Restored{}, err
	}
	if err := t.finishRestore(ctx, dump, mark); err != nil {
		return Restored{}, fmt.Errorf("%w\nThe restore is not finished; run it again to go on", err)
	}
	return Restored{Items: dump.Items, Resumed: mark.Items}, nil
}

func (t Table) finishRestore(ctx context.Context, dump File, mark bookmark) error {
	t.Progress.Begin("Items written", dump.Items-mark.Items)
	defer t.Progress.End()
	batch, pending, at := t.newBatch(), 0, inert
	checkpoint := func() error {
		if err := batch.send(ctx); err != nil {
			return err
		}
		t.Progress.Add(pending)
		mark.Items, pending = mark.Items+pending, 0
		return t.DB.WriteAll(ctx, mark.put())
	}
	for item, err := range dump.items(mark.Items) {
		if err == nil && (batch.full() || stageOf(item.Key()) != at) {
			err = checkpoint()
		}
		if err != nil {
			return err
		}
		batch.add(dynamo.Write{Key: item.Key(), Put: item})
		pending, at = pending+1, stageOf(item.Key())
	}
	if err := checkpoint(); err != nil {
		return err
	}
	if _, err := t.rebuildGroups(ctx); err != nil {
		return err
	}
	return t.DB.WriteAll(ctx, dynamo.Write{Key: bookmarkKey, Delete: true})
}

func (t Table) beginRestore(ctx context.Context, dump File) (bookmark, error) {
	switch mark, err := t.bookmark(ctx); {
	case err != nil || mark.SHA256 == dump.SHA256:
		return mark, err
	case mark.SHA256 != "":
		return mark, errors.New("it holds a part of another dump; finish that restore, or choose an empty table")
	}
	// A deployment that nobody has used yet has notes of its own, such as that there is nothing to migrate.
	for item, err := range t.scan(ctx) {
		if err != nil {
			return bookmark{}, err
		}
		if countertable.InDump(item.Key()) {
			return bookmark{}, errors.New("it is not empty, and a restore overwrites nothing; choose an empty or new table")
		}
	}
	mark := bookmark{SHA256: dump.SHA256}
	claim := mark.put()
	claim.If, claim.Values = dynamo.Absent+" OR sha256 = :dump", dynamo.Item{":dump": dynamo.S(mark.SHA256)}
	err := t.DB.Put(ctx, claim)
	if errors.Is(err, fault.ErrStale) {
		err = errors.New("another restore into it has just begun")
	}
	return mark, err
}

func (t Table) bookmark(ctx context.Context) (bookmark, error) {
	item, err := t.DB.Get(ctx, bookmarkKey)
	if err != nil {
		return bookmark{}, err
	}
	return bookmarkKind.Decode(item)
}

func (t Table) refuseUnfinished(ctx context.Context) error {
	mark, err := t.bookmark(ctx)
	if err == nil && mark.SHA256 != "" {
		return errors.New("a restore into it was cut short; run `headcount restore` again with the same file")
	}
	return err
}
