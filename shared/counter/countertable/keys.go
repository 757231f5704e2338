package countertable

import (
	"fmt"
	"strings"

	"headcount/shared/counter"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/name"
)

// This file spells every key. A group holds no "#", so a counter's key may.

const (
	// groupShards and ledgerShards spread a group's counters, and the rows of one of its days, over partition keys.
	// Each takes 1,000 writes a second, and a listing still needs no scan.
	groupShards  = 16
	ledgerShards = 8

	counterPrefix = "counters#"
	daysPrefix    = "days#"

	groupsPartition  = "counter-groups"
	intentsPartition = "counter-flushes"
)

var migrationKey = dynamo.Key{PK: "counter-migration", SK: "ledger"}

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

func rowPrefix(group string, date counter.Date) string { return "ledger#" + group + "#" + string(date) }

func rowKey(id counter.ID, date counter.Date) dynamo.Key {
	return dynamo.Key{PK: partition(rowPrefix(id.Group, date), name.Shard(id.Key, ledgerShards)), SK: id.Key}
}

func groupDayKey(group string, date counter.Date) dynamo.Key {
	return dynamo.Key{PK: "ledger-days#" + group, SK: string(date)}
}

func intentKey(intent counter.Intent) dynamo.Key {
	return dynamo.Key{PK: intentsPartition, SK: intent.Group + "#" + intent.ID}
}

// splitPartition gives the group and the rest of a partition key that has the prefix.
func splitPartition(key dynamo.Key, prefix string) (group, rest string, ok bool) {
	if rest, ok = strings.CutPrefix(key.PK, prefix); !ok {
		return "", "", false
	}
	return strings.Cut(rest, "#")
}

// ranking sorts the highest total first and equal totals by key, so that every
// counter has a place of its own for a page to resume from.
func ranking(record counter.Record) string {
	const ceiling = 9_999_999_999_999_999
	return fmt.Sprintf("%016d#%s", ceiling-record.Total(), record.Key)
}
