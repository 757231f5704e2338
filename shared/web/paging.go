package web

import (
	"cmp"
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"headcount/shared/platform/fault"
)

const (
	// MaxPageSize is the most items that a page holds, whatever limit asks for.
	MaxPageSize = 1000
	// maxPositionBytes is DynamoDB's limit on a sort key.
	maxPositionBytes = 1024
)

// Paging is the query parameters of a list.
type Paging struct {
	Limit  int    `query:"limit" minimum:"1" doc:"The most items to return. A page may hold fewer: follow next."`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

// Next is the part of a list's reply that leads to the following page.
type Next struct {
	Next string `json:"next,omitempty" doc:"The cursor of the next page, while more remain."`
}

// List names a list, so that its cursors are good for no other.
type List string

// Page returns the position that a request resumes after, and its page size.
func (l List) Page(p Paging, defaultSize int) (after string, size int, err error) {
	size = min(cmp.Or(p.Limit, defaultSize), MaxPageSize)
	if p.Cursor == "" {
		return "", size, nil
	}
	decoded, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	after, ours := strings.CutPrefix(string(decoded), string(l)+":")
	if err != nil || !ours || !utf8.ValidString(after) || len(after) > maxPositionBytes {
		return "", 0, fault.InvalidField("cursor", "cursor is not one that this list gave out; "+
			"send its next unchanged, or leave cursor out to start again")
	}
	return after, size, nil
}

// After leads to the page after a position, or nowhere if that is empty.
func (l List) After(position string) Next {
	if position == "" {
		return Next{}
	}
	return Next{Next: base64.RawURLEncoding.EncodeToString([]byte(string(l) + ":" + position))}
}

// Slice pages a short list that is already in memory, in which position names
// each item.
func Slice[T any](l List, p Paging, items []T, position func(T) string) ([]T, Next, error) {
	after, size, err := l.Page(p, MaxPageSize)
	if err != nil {
		return nil, Next{}, err
	}
	for i, item := range items {
		if position(item) == after {
			items = items[i+1:]
			break
		}
	}
	if len(items) <= size {
		return items, Next{}, nil
	}
	return items[:size], l.After(position(items[size-1])), nil
}
