package polltable

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/name"
	"headcount/shared/poll"
	"headcount/shared/poll/seats"
)

const (
	// shards spreads polls, and each poll's ballots, over partition keys, each of which takes 500 transactional writes
	// a second.
	shards = 16
	// fewShards is for sets that are searched as a whole, at one read for each shard.
	fewShards = 8
	// queueShards lets the waiting list take voters as fast as its one lane gives them numbers.
	queueShards = 2
)

// Spread is a set of items that is dealt over several partition keys.
type Spread struct {
	Prefix string
	Shards int
}

// Partition is the key of one shard. Any number will do, since it wraps around.
func (s Spread) Partition(shard int) string { return fmt.Sprintf("%s#%02d", s.Prefix, shard%s.Shards) }

// Partitions lists the keys of all shards.
func (s Spread) Partitions() []string {
	all := make([]string, s.Shards)
	for shard := range all {
		all[shard] = s.Partition(shard)
	}
	return all
}

// key places an item by its sort key.
func (s Spread) key(sk string) dynamo.Key {
	return dynamo.Key{PK: s.Partition(name.Shard(sk, s.Shards)), SK: sk}
}

// Polls holds the polls' own items.
var Polls = Spread{"polls", shards}

// Codes holds every code of a poll.
func Codes(p poll.Poll) Spread { return Spread{"codes#" + p.Incarnation, shards} }

// Owed holds a pointer to each ballot that is due a code.
func Owed(p poll.Poll) Spread { return Spread{"uncoded#" + p.Incarnation, fewShards} }

func ballots(p poll.Poll) Spread   { return Spread{"ballots#" + p.Incarnation, shards} }
func refusals(p poll.Poll) Spread  { return Spread{"refusals#" + p.Incarnation, shards} }
func expiries(p poll.Poll) Spread  { return Spread{"expired#" + p.Incarnation, fewShards} }
func guests(p poll.Poll) Spread    { return Spread{"guests#" + p.Incarnation, shards} }
func freeCodes(p poll.Poll) Spread { return Spread{"free#" + p.Incarnation, fewShards} }
func queue(p poll.Poll) Spread     { return Spread{"queue#" + p.Incarnation + "#seats", queueShards} }

// PoolName is how keys spell a pool.
func PoolName(pool seats.PoolID) string {
	switch pool {
	case poll.SeatPool:
		return "seats"
	case poll.WaitlistPool:
		return "places"
	default:
		return fmt.Sprintf("option%02d", pool)
	}
}

// BlockKey gives each block a partition key, and so a write budget, of its own.
func BlockKey(incarnation string, id seats.BlockID) dynamo.Key {
	return dynamo.Key{PK: fmt.Sprintf("block#%s#%s#%02d", incarnation, PoolName(id.Pool), id.Index), SK: "block"}
}

func laneKey(incarnation string, id seats.LaneID) dynamo.Key {
	return dynamo.Key{PK: fmt.Sprintf("tickets#%s#%s#%02d", incarnation, PoolName(id.Pool), id.Index), SK: "lane"}
}

func soldOutKeys(l seats.Layout) []dynamo.Key {
	keys := make([]dynamo.Key, l.Copies)
	for i := range keys {
		keys[i] = dynamo.Key{PK: fmt.Sprintf("soldout#%s#%02d", l.Owner, i), SK: "notes"}
	}
	return keys
}

// hashed stands in for a voter, a code or an address in a key, because keys end up in cursors and so in access logs.
func hashed(p poll.Poll, text string) string {
	sum := sha256.Sum256([]byte(p.Incarnation + text))
	return hex.EncodeToString(sum[:16])
}

// anonymousPrefix starts the ref of the ballot that an erasure leaves. That ref owes nothing to the voter, and sorts
// after every voter's key.
const anonymousPrefix = "x#"

// refOf is a voter's hash, or else the sort key of an anonymous ballot.
func refOf(p poll.Poll, b poll.Ballot) string {
	if b.Voter == "" {
		return anonymousPrefix + b.ID
	}
	return hashed(p, b.Voter)
}

func ballotKey(p poll.Poll, ref string) dynamo.Key {
	if strings.HasPrefix(ref, anonymousPrefix) {
		return dynamo.Key{PK: anonymousPartition(p), SK: ref}
	}
	return dynamo.Key{PK: ballots(p).key(ref).PK, SK: "voter#" + ref}
}

func anonymousPartition(p poll.Poll) string { return ballots(p).Prefix + "#erased" }

// TallyKey is where the watchers' shared tally is.
func TallyKey(incarnation string) dynamo.Key {
	return dynamo.Key{PK: "tally#" + incarnation, SK: "tally"}
}

// UploadsKey is where the count of a poll's codes is.
func UploadsKey(incarnation string) dynamo.Key {
	return dynamo.Key{PK: "uploads#" + incarnation, SK: "count"}
}
