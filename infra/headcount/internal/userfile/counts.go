package userfile

import (
	"hash/maphash"

	"headcount/client"
)

// Counts is a file of counts.
type Counts struct {
	// Rows has each key once, in the order of the file.
	Rows []*Base
	// IgnoredColumns and TotalsLine (0 if none) were left out.
	IgnoredColumns []string
	TotalsLine     int
	// Notes names what else was left out or added up, and warns of keys that no page would show.
	Notes []string

	// index gives a key's place in Rows by the key's hash, or by the next free number after it. For a million keys that
	// takes 20 MB, and a map by the keys themselves 50.
	index map[uint32]int32
}

// Base is one counter of a file of counts.
type Base struct {
	client.Base
	Key string
	// Line is the first that has the key.
	Line int
	// CreatedAt is in Unix microseconds. It is zero unless the row has it as an export does.
	CreatedAt int64
}

// Total is the visits from all devices.
func (b Base) Total() int64 { return b.PC + b.Mobile + b.Other }

var hashSeed = maphash.MakeSeed()

// Find returns a key's row, or nil.
func (c Counts) Find(key string) *Base {
	row, _ := c.probe(key)
	return row
}

func (c Counts) probe(key string) (row *Base, slot uint32) {
	for slot = uint32(maphash.String(hashSeed, key)); ; slot++ {
		place, taken := c.index[slot]
		if !taken {
			return nil, slot
		}
		if c.Rows[place].Key == key {
			return c.Rows[place], slot
		}
	}
}

// insert adds a row whose key is new.
func (c *Counts) insert(row *Base) {
	_, slot := c.probe(row.Key)
	c.index[slot] = int32(len(c.Rows))
	c.Rows = append(c.Rows, row)
}
