package polltable

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/name"
	"headcount/shared/poll"
)

const (
	// shards spreads polls, and each poll's ballots, over partition keys, each of which takes 500 transactional writes
	// a second.
	shards = 16
	// fewShards is for sets that are searched as a whole, at one read for each shard.
	fewShards = 8
	// queueShards lets the waiting list take voters as fast as its one lane gives them places.
	queueShards = 2
	// firstMarkIndex numbers the copies of the marks as seat blocks beyond any real one: see storedBallot.
	firstMarkIndex = 200

	chorePartition = "unswept"
)

// spread is a set of items that is dealt over several partition keys.
type spread struct {
	prefix string
	shards int
}

func (s spread) partition(shard int) string { return fmt.Sprintf("%s#%02d", s.prefix, shard%s.shards) }

func (s spread) partitions() []string {
	all := make([]string, s.shards)
	for shard := range all {
		all[shard] = s.partition(shard)
	}
	return all
}

// key places an item by its sort key.
func (s spread) key(sk string) dynamo.Key {
	return dynamo.Key{PK: s.partition(name.Shard(sk, s.shards)), SK: sk}
}

var polls = spread{"polls", shards}

func ballots(incarnation string) spread { return spread{"ballots#" + incarnation, shards} }
func refusals(p poll.Poll) spread       { return spread{"refusals#" + p.Incarnation, shards} }
func guests(p poll.Poll) spread         { return spread{"guests#" + p.Incarnation, shards} }
func codes(p poll.Poll) spread          { return spread{"codes#" + p.Incarnation, shards} }
func freeCodes(p poll.Poll) spread      { return spread{"free#" + p.Incarnation, fewShards} }
func uncoded(p poll.Poll) spread        { return spread{"uncoded#" + p.Incarnation, fewShards} }

func queue(p poll.Poll, pool poll.Pool) spread {
	return spread{"queue#" + p.Incarnation + "#" + poolName(pool), queueShards}
}

func poolName(pool poll.Pool) string {
	switch pool {
	case poll.Seats:
		return "seats"
	case poll.Places:
		return "places"
	default:
		return fmt.Sprintf("option%02d", pool)
	}
}

// blockKey gives each block a partition key, and so a write budget, of its own.
func blockKey(incarnation string, id poll.BlockID) dynamo.Key {
	return dynamo.Key{PK: fmt.Sprintf("block#%s#%s#%02d", incarnation, poolName(id.Pool), id.Index), SK: "block"}
}

func markIDs(p poll.Poll) []poll.BlockID {
	ids := make([]poll.BlockID, p.MarkCopies)
	for i := range ids {
		ids[i] = poll.BlockID{Pool: poll.Seats, Index: firstMarkIndex + i}
	}
	return ids
}

func laneKey(incarnation string, id poll.LaneID) dynamo.Key {
	return dynamo.Key{PK: fmt.Sprintf("lane#%s#%s#%02d", incarnation, poolName(id.Pool), id.Index), SK: "lane"}
}

// hashed stands in for a voter, a code or an address in a key, because keys end up in cursors and so in access logs.
func hashed(p poll.Poll, text string) string {
	sum := sha256.Sum256([]byte(p.Incarnation + text))
	return hex.EncodeToString(sum[:16])
}

func ballotKey(p poll.Poll, voter string) dynamo.Key { return ballotKeyOfHash(p, hashed(p, voter)) }

func ballotKeyOfHash(p poll.Poll, hash string) dynamo.Key {
	return dynamo.Key{PK: ballots(p.Incarnation).key(hash).PK, SK: "voter#" + hash}
}

func erasedPartition(incarnation string) string { return ballots(incarnation).prefix + "#erased" }

// erasedKey owes nothing to the voter, and sorts after every ballotKey.
func erasedKey(p poll.Poll, receipt string) dynamo.Key {
	return dynamo.Key{PK: erasedPartition(p.Incarnation), SK: "x#" + receipt}
}

func tallyKey(incarnation string) dynamo.Key {
	return dynamo.Key{PK: "tally#" + incarnation, SK: "tally"}
}

func requeuesKey(incarnation string) dynamo.Key {
	return dynamo.Key{PK: "requeues#" + incarnation, SK: "count"}
}

func uploadsKey(incarnation string) dynamo.Key {
	return dynamo.Key{PK: "uploads#" + incarnation, SK: "count"}
}

func choreKey(incarnation string) dynamo.Key { return dynamo.Key{PK: chorePartition, SK: incarnation} }

// encodeIDs gives each block or lane two bytes: its pool, signed, and its index.
func encodeIDs[ID poll.BlockID | poll.LaneID](ids []ID) []byte {
	var pairs []byte
	for _, id := range ids {
		pairs = append(pairs, byte(poll.BlockID(id).Pool), byte(poll.BlockID(id).Index))
	}
	return pairs
}

func decodeIDs(pairs []byte) []poll.BlockID {
	var ids []poll.BlockID
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		ids = append(ids, poll.BlockID{Pool: poll.Pool(int8(pairs[0])), Index: int(pairs[1])})
	}
	return ids
}
