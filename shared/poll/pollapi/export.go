package pollapi

import (
	"bytes"
	"context"
	"io"
	"iter"
	"mime"
	"slices"
	"strconv"
	"strings"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/sheet"
	"headcount/shared/poll"
)

const (
	// CSVType is the media type of an export.
	CSVType = "text/csv; charset=utf-8"
	// maxExportBytes, in base64, still fits in a Lambda's reply of 6 MB.
	maxExportBytes = 4 << 20
	// minRowBytes is a receipt and two times, with nothing else.
	minRowBytes = 70
)

var errExportTooLarge = &fault.Refusal{
	Kind: fault.Conflict, Code: "export_too_large",
	Detail: "the ballots come to more than the 4 MiB that fit in one reply; " +
		"run `headcount polls export`, which takes any size",
}

type download struct {
	ContentType string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

// newDownload takes a file name that holds a poll's id and not its title, which may be any text.
func newDownload(mediaType, filename string, body []byte) *download {
	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": filename})
	return &download{ContentType: mediaType, Disposition: disposition, Body: body}
}

func (a api) export(ctx context.Context, in *Target) (*download, error) {
	view, err := a.Views.Read(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if view.Taken/view.MaxSeats > maxExportBytes/minRowBytes {
		return nil, errExportTooLarge
	}
	var body boundedBuffer
	receipts := func(yield func(poll.Receipt, error) bool) {
		for receipt, err := range a.Desk.Listing.All(ctx, in.ID) {
			if !yield(shown(ctx, in.ID, receipt), err) {
				return
			}
		}
	}
	err = writeCSV(&body, receipts, view.Options...)
	return newDownload(CSVType, in.ID+"-ballots.csv", body.buffer.Bytes()), err
}

type boundedBuffer struct{ buffer bytes.Buffer }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.buffer.Len()+len(p) > maxExportBytes {
		return 0, errExportTooLarge
	}
	return b.buffer.Write(p)
}

// writeCSV writes one row for each ballot. Its choices are separated by spaces, and their labels by semicolons.
func writeCSV(w io.Writer, receipts iter.Seq2[poll.Receipt, error], options ...poll.OptionTally) error {
	rows, err := sheet.NewWriter(w,
		"id", "voter", "choices", "cast_at", "updated_at", "state", "name", "code", "labels", "seats", "expires_at")
	if err != nil {
		return err
	}
	for r, err := range receipts {
		if err != nil {
			return err
		}
		var labels []string
		for _, option := range options {
			if slices.Contains(r.Choices, option.ID) {
				labels = append(labels, option.Label)
			}
		}
		var expiresAt string
		if !r.ExpiresAt.IsZero() {
			expiresAt = r.ExpiresAt.Format(time.RFC3339Nano)
		}
		err := rows.Row(
			r.ID, orEmpty(r.Voter), strings.Join(r.Choices, " "),
			r.CastAt.Format(time.RFC3339Nano), r.UpdatedAt.Format(time.RFC3339Nano),
			string(r.State), r.Name, orEmpty(r.Code), sheet.NotADate(strings.Join(labels, "; ")),
			strconv.Itoa(max(1, r.Seats)), expiresAt,
		)
		if err != nil {
			return err
		}
	}
	return rows.Flush()
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
