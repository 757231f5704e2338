package client

import (
	"context"
	"iter"
	"strconv"
	"time"
)

// GroupInfo is a group in a list.
type GroupInfo struct {
	ID string `json:"id"`
}

// Groups yields the groups of counters that the key may read.
func (c *Client) Groups(ctx context.Context) iter.Seq2[GroupInfo, error] {
	return list[GroupInfo](ctx, c.root().get("/counters", nil), "groups", maxPageSize)
}

// Flush returns once every earlier visit, to any group, is stored.
func (c *Client) Flush(ctx context.Context) error { return do(ctx, c.root().post("/flush", nil)) }

// Entry is a counter in a list.
type Entry struct {
	Count
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	// Visits is set in the ranking of a period.
	Visits int64 `json:"visits,omitempty"`
}

// All yields every counter that has been flushed, with its live count.
func (g Group) All(ctx context.Context) iter.Seq2[Entry, error] {
	return list[Entry](ctx, g.get("/all", nil), "counters", maxPageSize)
}

// Period is a range of days, such as 2027-03-02, with both ends. An empty field takes the API's default.
type Period struct{ From, To string }

// Top returns the most visited counters, as of the last flush. The zero Period is all time. In any other, a device
// narrows the ranking to its visits.
func (g Group) Top(ctx context.Context, period Period, device Device, limit int) ([]Entry, error) {
	r := g.get("/top", query{"from": period.From, "to": period.To, "device": string(device)})
	return Collect(list[Entry](ctx, r, "counters", min(limit, maxPageSize)), limit)
}

// Day is the visits of one day.
type Day struct {
	Date   string `json:"date"`
	Total  int64  `json:"total"`
	PC     int64  `json:"pc"`
	Mobile int64  `json:"mobile"`
}

// History returns a counter's days.
func (g Group) History(ctx context.Context, key string, period Period) ([]Day, error) {
	r := g.get("/history", query{"key": key, "from": period.From, "to": period.To})
	return Collect(list[Day](ctx, r, "days", maxPageSize), 0)
}

// TotalsHistory returns the whole group's days, as of the last flush.
func (g Group) TotalsHistory(ctx context.Context, period Period) ([]Day, error) {
	r := g.get("/totals/history", query{"from": period.From, "to": period.To})
	return Collect(list[Day](ctx, r, "days", maxPageSize), 0)
}

// Totals is the sums over a group's counters.
type Totals struct {
	Total  int64     `json:"total"`
	PC     int64     `json:"pc"`
	Mobile int64     `json:"mobile"`
	Other  int64     `json:"other"`
	Today  int64     `json:"today"`
	AsOf   time.Time `json:"as_of"`
}

// Totals returns the group's sums, as of the last flush.
func (g Group) Totals(ctx context.Context) (Totals, error) {
	return fetch[Totals](ctx, g.get("/totals", nil))
}

// Change is a counter that was stored or deleted.
type Change struct {
	Count
	Deleted   bool      `json:"deleted"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`
}

// Changes is a page of a group's changes. Ask again at once while More is true.
type Changes struct {
	Counters []Change `json:"counters"`
	Cursor   string   `json:"cursor"`
	More     bool     `json:"more"`
}

// Changes returns up to limit counters that were stored or deleted since a cursor, or of all counters if that is
// empty. After a week a cursor fails with the code cursor_expired.
func (g Group) Changes(ctx context.Context, cursor string, limit int) (Changes, error) {
	return fetch[Changes](ctx, g.get("/changes", query{"cursor": cursor, "limit": strconv.Itoa(min(limit, maxPageSize))}))
}

// MaxBase is the most visits that a base may have on one device.
const MaxBase = 1_000_000_000_000_000

// Base is visits carried over from another system.
type Base struct {
	PC     int64 `json:"pc"`
	Mobile int64 `json:"mobile"`
	Other  int64 `json:"other"`
}

// SetBase replaces a counter's base.
func (g Group) SetBase(ctx context.Context, key string, base Base) error {
	return do(ctx, withBody(g.put("/base", query{"key": key}), base))
}

// Delete takes a counter back to zero.
func (g Group) Delete(ctx context.Context, key string) error {
	return do(ctx, g.delete("", query{"key": key}))
}
