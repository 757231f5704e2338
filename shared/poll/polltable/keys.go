package polltable

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/name"
	"headcount/shared/poll"
)

// shards spreads polls, and each poll's ballots, over partition keys, each of
// which takes 500 transactional writes a second.
const shards = 16

const unsweptPartition = "unswept"

func sharded(prefix string, shard int) string { return fmt.Sprintf("%s#%02d", prefix, shard) }

func partitions(prefix string) []string {
	all := make([]string, shards)
	for shard := range all {
		all[shard] = sharded(prefix, shard)
	}
	return all
}

func pollKey(id string) dynamo.Key {
	return dynamo.Key{PK: sharded("polls", name.Shard(id, shards)), SK: id}
}

// blockKey gives each block a partition key, and so a write budget, of its own.
func blockKey(incarnation string, id poll.BlockID) dynamo.Key {
	pool := "seats"
	if id.Pool != poll.Seats {
		pool = fmt.Sprintf("option%02d", id.Pool)
	}
	return dynamo.Key{PK: sharded("block#"+incarnation+"#"+pool, id.Index), SK: "block"}
}

func ballotsPrefix(incarnation string) string { return "ballots#" + incarnation }

// ballotKey holds a hash of the voter, because keys end up in cursors and so in
// access logs.
func ballotKey(p poll.Poll, voter string) dynamo.Key {
	sum := sha256.Sum256([]byte(p.Incarnation + voter))
	hash := hex.EncodeToString(sum[:16])
	return dynamo.Key{PK: sharded(ballotsPrefix(p.Incarnation), name.Shard(hash, shards)), SK: "voter#" + hash}
}

func erasedPartition(incarnation string) string { return ballotsPrefix(incarnation) + "#erased" }

// erasedKey owes nothing to the voter, and sorts after every ballotKey.
func erasedKey(p poll.Poll, receipt string) dynamo.Key {
	return dynamo.Key{PK: erasedPartition(p.Incarnation), SK: "x#" + receipt}
}

func unsweptKey(incarnation string) dynamo.Key {
	return dynamo.Key{PK: unsweptPartition, SK: incarnation}
}
