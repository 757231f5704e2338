package pollapi

import (
	"bytes"
	"context"
	"io"
	"iter"
	"mime"
	"strings"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/sheet"
	"headcount/shared/poll"
	"headcount/shared/web"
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
	Detail: "the ballots come to more than the 4 MiB that fit in one reply; run `headcount polls export`, which takes any size",
}

// Ballots is a page of ballots.
type Ballots struct {
	Ballots []poll.Receipt `json:"ballots" nullable:"false"`
	web.Next
}

func (a api) ballots(ctx context.Context, in *pageParams) (*web.Reply[Ballots], error) {
	const list = web.List("ballots")
	after, size, err := list.Page(in.Paging, 100)
	if err != nil {
		return nil, err
	}
	page, next, err := a.polls.Receipts(ctx, in.ID, after, size)
	return &web.Reply[Ballots]{Body: Ballots{Ballots: page, Next: list.After(next)}}, err
}

type download struct {
	ContentType string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

func (a api) export(ctx context.Context, in *Target) (*download, error) {
	view, err := a.polls.Read(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if view.Taken > maxExportBytes/minRowBytes {
		return nil, errExportTooLarge
	}
	var body boundedBuffer
	err = WriteCSV(&body, a.polls.AllReceipts(ctx, in.ID))
	// The name holds the id and not the title, which may be any text.
	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": in.ID + "-ballots.csv"})
	return &download{ContentType: CSVType, Disposition: disposition, Body: body.buffer.Bytes()}, err
}

type boundedBuffer struct{ buffer bytes.Buffer }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.buffer.Len()+len(p) > maxExportBytes {
		return 0, errExportTooLarge
	}
	return b.buffer.Write(p)
}

// WriteCSV writes one row for each ballot, with its choices parted by spaces.
func WriteCSV(w io.Writer, receipts iter.Seq2[poll.Receipt, error]) error {
	rows, err := sheet.NewWriter(w, "id", "voter", "choices", "cast_at", "updated_at")
	if err != nil {
		return err
	}
	for receipt, err := range receipts {
		if err != nil {
			return err
		}
		voter := ""
		if receipt.Voter != nil {
			voter = *receipt.Voter
		}
		if err := rows.Row(receipt.ID, voter, strings.Join(receipt.Choices, " "), receipt.CastAt.Format(time.RFC3339Nano), receipt.UpdatedAt.Format(time.RFC3339Nano)); err != nil {
			return err
		}
	}
	return rows.Flush()
}
