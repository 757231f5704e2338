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

func (k *keyspace) marks(shard int) string { return k[shard] + "changed" }

func (k *keyspace) request(m member, id string) string {
	return k[m.shard()] + "request:" + digest(string(m)+"\n"+id)
}

func (k *keyspace) visitor(m member, id string) string {
	return k[m.shard()] + "visitor:" + digest(string(m)+"\n"+id)
}

func (k *keyspace) admitted(group string, day counter.Date) string {
	return k[name.Shard(group, shards)] + "new:" + group + ":" + string(day)
}

// digest keeps visitors' ids out of Redis, and every token the same small size.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:15])
}
