package countertable

import (
	"fmt"
	"strings"

	"headcount/shared/counter"
	"headcount/shared/counter/ledger"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/name"
	"headcount/shared/task"
)

// This file spells every key. A group holds no "#", so a counter's key may.

const (
	// groupShards and ledgerShards spread a group's counters, and the rows of one of its days, over partition keys.
	// Each takes 1,000 writes a second, and a listing still needs no scan.
	groupShards  = 16
	ledgerShards = 8

	counterPrefix   = "counters#"
	daysPrefix      = "days#"
	rowsPrefix      = "ledger#"
	groupDaysPrefix = "ledger-days#"

	groupsPartition = "counter-groups"
)

var completeKey = dynamo.Key{PK: "counter-migration", SK: "ledger"}

// InDump is false for the items that a copy of the table leaves out, because ledger.Rebuild makes them or needs none
// of them: the groups and their days, the tasks of counters, and the state of flushes and of the migration.
func InDump(key dynamo.Key) bool {
	_, id, _ := strings.Cut(key.SK, "#")
	kind, _, _ := strings.Cut(id, "#")
	ourTask := strings.HasPrefix(key.PK, "task#") && (kind == string(task.SealDay) || kind == string(task.FinishFlush))
	return !ourTask && key.PK != "migration" && !strings.HasPrefix(key.PK, "counter-") &&
		!strings.HasPrefix(key.PK, groupDaysPrefix)
}

func partition(prefix string, shard int) string { return fmt.Sprintf("%s#%02d", prefix, shard) }

func partitions(prefix string, shards int) []string {
	keys := make([]string, shards)
	for shard := range keys {
		keys[shard] = partition(prefix, shard)
	}
	return keys
}

func counterKey(id counter.ID) dynamo.Key {
	return dynamo.Key{PK: partition(counterPrefix+id.Group, name.Shard(id.Key, groupShards)), SK: id.Key}
}

func dayKey(id counter.ID, epoch int64, date counter.Date) dynamo.Key {
	return dynamo.Key{PK: daysPrefix + id.Group + "#" + id.Key, SK: fmt.Sprintf("%010d#%s", epoch, date)}
}

func rowPrefix(group string, date counter.Date) string {
	return rowsPrefix + group + "#" + string(date)
}

func rowKey(at ledger.Place) dynamo.Key {
	return dynamo.Key{PK: partition(rowPrefix(at.Group, at.Date), name.Shard(at.Key, ledgerShards)), SK: at.Key}
}

func groupDayKey(group string, date counter.Date) dynamo.Key {
	return dynamo.Key{PK: groupDaysPrefix + group, SK: string(date)}
}

func groupKey(group string) dynamo.Key { return dynamo.Key{PK: groupsPartition, SK: group} }

// ranking sorts the highest total first and equal totals by key, so that every
// counter has a place of its own for a page to resume from.
func ranking(record counter.Record) string {
	const ceiling = 9_999_999_999_999_999
	return fmt.Sprintf("%016d#%s", ceiling-record.Total(), record.Key)
}
