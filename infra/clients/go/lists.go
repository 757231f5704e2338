package client

import (
	"context"
	"encoding/json"
	"iter"
	"maps"
	"strconv"
)

const (
	maxPageSize = 1000
	// maxListBytes leaves room in a body of 128 KiB for what surrounds its list.
	maxListBytes = 127 << 10
)

// list yields the items in one field of every page of a list, and holds one page at a time.
func list[T any](ctx context.Context, r request, field string, pageSize int) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		paged := r
		paged.query = query{"limit": strconv.Itoa(pageSize)}
		maps.Copy(paged.query, r.query)
		for {
			items, next, err := page[T](ctx, paged, field)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if next == "" {
				return
			}
			paged.query["cursor"] = next
		}
	}
}

func page[T any](ctx context.Context, r request, field string) (items []T, next string, err error) {
	fields, err := fetch[map[string]json.RawMessage](ctx, r)
	if err != nil {
		return nil, "", err
	}
	cursor, more := fields["next"]
	if json.Unmarshal(fields[field], &items) != nil || more && json.Unmarshal(cursor, &next) != nil {
		return nil, "", r.client.notHeadcount("its reply is not a list of " + field)
	}
	return items, next, nil
}

// Collect takes a list's first items, up to limit, or all of them if that is 0.
func Collect[T any](items iter.Seq2[T, error], limit int) ([]T, error) {
	collected := []T{}
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		collected = append(collected, item)
		if len(collected) == limit {
			break
		}
	}
	return collected, nil
}

// batches cuts items into runs that each fit in one request.
func batches[T any](items []T, maxItems, maxBytes int, size func(T) int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for rest := items; len(rest) > 0; {
			n, bytes := 1, size(rest[0])
			for ; n < min(len(rest), maxItems); n++ {
				bytes += size(rest[n])
				if bytes > maxBytes {
					break
				}
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// encodedSize is what an item adds to a JSON list.
func encodedSize[T string | batchEntry](item T) int {
	encoded, _ := json.Marshal(item) // Both types can always be encoded.
	return len(encoded) + len(",")
}
