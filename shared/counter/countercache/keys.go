package countercache

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"

	"headcount/shared/counter"
	"headcount/shared/platform/name"
)

// shards is the number of hash tags. All the keys of one counter share a tag,
// and so a cluster slot, and no slot carries every counter.
const shards = 64

// keyspace spells every Redis key. The tag comes first, so that braces in a
// counter's key mean nothing to the cluster. The table's name keeps two
// deployments apart in one cache.
type keyspace [shards]string

func newKeyspace(table string) *keyspace {
	var prefixes keyspace
	for shard := range prefixes {
		prefixes[shard] = fmt.Sprintf("headcount:{%02d}:%s:", shard, table)
	}
	return &prefixes
}

// member names a counter within the keyspace. A group holds no colon.
type member string

func memberOf(id counter.ID) member { return member(id.Group + ":" + id.Key) }

func (m member) id() counter.ID {
	group, key, _ := strings.Cut(string(m), ":")
	return counter.ID{Group: group, Key: key}
}

func (m member) shard() int { return name.Shard(string(m), shards) }

func (k *keyspace) counter(m member) string { return k[m.shard()] + "counter:" + string(m) }

func (k *keyspace) dirty(shard int) string { return k[shard] + "changed" }

func (k *keyspace) request(m member, id string) string {
	return k[m.shard()] + "request:" + digest(string(m)+"\n"+id)
}

func (k *keyspace) visitor(m member, id string) string {
	return k[m.shard()] + "visitor:" + digest(string(m)+"\n"+id)
}

// resend is the request key of a visit that has no idempotency key. Its id is random, and needs no digest.
func (k *keyspace) resend(shard int, id string) string { return k[shard] + "request:" + id }

func (k *keyspace) unseen(m member) string { return k[m.shard()] + "absent:" + digest(string(m)) }

func (k *keyspace) remembered(shard int, group string, day counter.Date) string {
	return k[shard] + "remembered:" + group + ":" + string(day)
}

// ofGroup spells a key that a whole group has one of.
func (k *keyspace) ofGroup(kind, group string) string {
	return k[name.Shard(group, shards)] + kind + ":" + group
}

func (k *keyspace) admitted(group string, day counter.Date) string {
	return k.ofGroup("new", group) + ":" + string(day)
}

func (k *keyspace) visitors(group string, day counter.Date) string {
	return k.ofGroup("visitors", group) + ":" + string(day)
}

func (k *keyspace) coldReads(of counter.Allowance) string {
	return k.ofGroup("cold-"+string(of.Purpose), of.Group) + ":" + of.Minute.UTC().Format("2006-01-02T15:04")
}

func (k *keyspace) summary(group string) string      { return k.ofGroup("summary", group) }
func (k *keyspace) summaryClaim(group string) string { return k.ofGroup("summing", group) }

func (k *keyspace) limits() string { return k[0] + "limits" }

// digest keeps visitors' ids out of Redis, and every token the same small size.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:15])
}
