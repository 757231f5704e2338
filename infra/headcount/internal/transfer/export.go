// Package transfer moves a group's counts out of a deployment and into one.
package transfer

import (
	"io"
	"iter"
	"strconv"
	"time"

	"headcount/client"
	"headcount/shared/platform/sheet"
)

// WriteCSV writes one row for each counter, in a form that userfile.Bases reads.
func WriteCSV(w io.Writer, entries iter.Seq2[client.Entry, error]) error {
	rows, err := sheet.NewWriter(w, "key", "total", "pc", "mobile", "other", "today", "created_at", "updated_at")
	if err != nil {
		return err
	}
	digits := func(n int64) string { return strconv.FormatInt(n, 10) }
	for e, err := range entries {
		if err != nil {
			return err
		}
		err = rows.Row(e.Key, digits(e.Total), digits(e.PC), digits(e.Mobile), digits(e.Other), digits(e.Today),
			e.CreatedAt.Format(time.RFC3339Nano), e.UpdatedAt.Format(time.RFC3339Nano))
		if err != nil {
			return err
		}
	}
	return rows.Flush()
}
