package local

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"headcount/shared/platform/dynamo"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open loads the folder as it is, as a `dev` does after a kill.
func open(t *testing.T, dir string) (*Table, *dynamo.Table) {
	table, err := (&Home{Dir: dir}).OpenTable(t.Context())
	must(t, err)
	t.Cleanup(table.server.Close)
	db := dynamo.Open(table.Cloud, TableName, Patient())
	// The embedded store keeps its tables for as long as the process lives.
	items, _, err := table.db.Scan(t.Context(), dynamo.Key{}, WholeTable)
	must(t, err)
	for _, item := range items {
		must(t, table.db.Delete(t.Context(), dynamo.Write{Key: item.Key()}))
	}
	must(t, table.load(t.Context()))
	must(t, table.StartJournal(t.Context()))
	return table, db
}

func put(name, text string) dynamo.Write {
	return dynamo.Write{Key: dynamo.Key{PK: "p", SK: name}, Put: dynamo.Item{"text": dynamo.S(text)}}
}

func wantAfterAKill(t *testing.T, dir string, want ...string) {
	t.Helper()
	_, db := open(t, dir)
	items, _, err := db.Scan(t.Context(), dynamo.Key{}, WholeTable)
	must(t, err)
	var got []string
	for _, item := range items {
		got = append(got, item.Key().SK)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the table holds %q, want %q", got, want)
	}
}

func TestEveryKindOfWriteIsKeptOnceItReturns(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	_, db := open(t, dir)
	remove := func(name string) dynamo.Write { return dynamo.Write{Key: put(name, "").Key, Delete: true} }
	update := func(name string) dynamo.Write {
		return dynamo.Write{Key: put(name, "").Key, Update: "ADD n :n", Values: dynamo.Item{":n": dynamo.N(1)}}
	}
	must(t, db.WriteAll(ctx, put("a", "."), put("x", "."), put("y", "."), put("z", ".")))
	must(t, db.Put(ctx, put("b", ".")))
	must(t, db.Update(ctx, update("c")))
	must(t, db.Transact(ctx, put("d", "."), update("e"), remove("x")))
	must(t, db.Delete(ctx, remove("y")))
	must(t, db.WriteAll(ctx, remove("z")))
	wantAfterAKill(t, dir, "a", "b", "c", "d", "e")
}

func TestALineThatAKillCutShortIsLeftOutWhole(t *testing.T) {
	dir := t.TempDir()
	table, db := open(t, dir)
	must(t, db.Put(t.Context(), put("a", ".")))
	must(t, db.Transact(t.Context(), put("b", "."), put("c", ".")))
	must(t, os.Truncate(filepath.Join(dir, journalFile), table.journal.size-10))
	wantAfterAKill(t, dir, "a")
}

func TestAWriteThatCannotBeKeptIsNotAcknowledgedEvenToAReader(t *testing.T) {
	table, db := open(t, t.TempDir())
	must(t, table.journal.file.Close())
	if err := db.Put(t.Context(), put("a", ".")); err == nil {
		t.Error("the write was acknowledged")
	}
	if item, err := db.Get(t.Context(), put("a", ".").Key); err == nil {
		t.Errorf("a reader was given %v", item)
	}
}

func TestTheJournalIsFoldedIntoTheSnapshotAsItGrows(t *testing.T) {
	dir := t.TempDir()
	table, db := open(t, dir)
	const size = 300 << 10
	for i := range minJournalBytes/size + 2 {
		must(t, db.Put(t.Context(), put(fmt.Sprint(i%2), strings.Repeat(".", size))))
	}
	must(t, db.Put(t.Context(), put("last", ".")))
	if table.journal.size > 2*size {
		t.Errorf("the journal has %d bytes", table.journal.size)
	}
	wantAfterAKill(t, dir, "0", "1", "last")
}

func TestMovingTheSnapshotAwayStartsAfresh(t *testing.T) {
	dir := t.TempDir()
	_, db := open(t, dir)
	must(t, db.Put(t.Context(), put("a", ".")))
	must(t, os.Remove(filepath.Join(dir, snapshotFile)))
	wantAfterAKill(t, dir)
	wantAfterAKill(t, dir)
}
