package main

import (
	"context"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	client "headcount/infra/clients/go"
	"headcount/infra/headcount/internal/userfile"
	"headcount/shared/platform/sheet"
	"headcount/shared/poll"
)

type waitlistCmd struct {
	onPoll
	Output string `short:"o" placeholder:"FILE" help:"Write CSV to this file, or to - for standard output."`
	output
}

func (waitlistCmd) Help() string {
	return `Examples:

  headcount polls waitlist drop
  headcount polls waitlist drop -o waiting.csv`
}

func (c waitlistCmd) Run(ctx context.Context) error {
	p, err := c.open(ctx)
	if err != nil {
		return err
	}
	view, err := p.Read(ctx)
	if err != nil {
		return err
	}
	if c.JSON || c.Output != "" {
		return ballotListing(view, view.Waiting, p.Waitlist(ctx)).export(c.output, destination{c.Output})
	}
	line, err := client.Collect(p.Waitlist(ctx), 0)
	if err != nil {
		return err
	}
	return show(c.output, line, func(t *table) {
		if len(line) == 0 {
			t.line("Nobody is waiting.")
			return
		}
		t.row("PLACE", "VOTER", "NAME", "CHOICES", "SINCE")
		for i, ballot := range line {
			t.row(number(i+1), aws.ToString(ballot.Voter), ballot.Name, strings.Join(ballot.Choices, " "),
				ballot.CastAt.Format(time.RFC3339))
		}
	})
}

type codesCmd struct {
	Add  addCodesCmd  `cmd:"" help:"Upload a file of codes."`
	List listCodesCmd `cmd:"" help:"Write every code, with the receipt that holds it, as CSV."`
}

type addCodesCmd struct {
	onPoll
	File   string `arg:"" help:"One code on each line, or CSV with a code column; - for standard input."`
	Column string `placeholder:"NAME" help:"The file's column of codes, if it has another name."`
	fileEncoding
	output
}

func (addCodesCmd) Help() string {
	return `The whole file is checked before anything is sent. A code that the poll has already is ignored, so an upload
that was cut short is finished by running it again.

Examples:

  headcount polls codes add drop codes.txt
  headcount polls codes add drop coupons.csv --column coupon --encoding cp949`
}

func (c addCodesCmd) Run(ctx context.Context) error {
	read := func(file userfile.File) (userfile.List, error) { return userfile.Codes(file, c.Column) }
	codes, err := parseFile(ctx, c.File, c.fileEncoding, read)
	if err != nil {
		return fmt.Errorf("no codes were added from %s:\n%w", c.File, err)
	}
	remark(codes.Notes...)
	p, err := c.open(ctx)
	if err != nil {
		return err
	}
	switch view, err := p.Read(ctx); {
	case err != nil:
		return err
	case !view.Codes:
		return fmt.Errorf("the poll %s hands out no codes; create one with --codes", c.ID)
	}
	meter := progress(len(codes.Items), "codes")
	err = p.AddCodes(ctx, codes.Items, func(n int) {
		for range n {
			meter.step()
		}
	})
	meter.end()
	if err != nil {
		return fmt.Errorf("the upload stopped, and the same command will finish it: %w", err)
	}
	return show(c.output, map[string]int{"codes": len(codes.Items)}, func(t *table) {
		t.line("The poll " + c.ID + " has the file's " + plural(len(codes.Items), "code") + ".")
	})
}

type listCodesCmd struct {
	onPoll
	destination
	output
}

func (listCodesCmd) Help() string {
	return `A code that is free has no receipt.

Example:

  headcount polls codes list drop -o codes.csv`
}

func (c listCodesCmd) Run(ctx context.Context) error {
	p, err := c.open(ctx)
	if err != nil {
		return err
	}
	// A poll that is not there must fail before the header is written.
	if _, err := p.Read(ctx); err != nil {
		return err
	}
	codes := listing[poll.Code]{name: "codes", size: -1, items: p.Codes(ctx), csv: writeCodes}
	return codes.export(c.output, c.destination)
}

func writeCodes(w io.Writer, codes iter.Seq2[poll.Code, error]) error {
	rows, err := sheet.NewWriter(w, "code", "receipt")
	if err != nil {
		return err
	}
	for code, err := range codes {
		if err == nil {
			err = rows.Row(code.Code, aws.ToString(code.Receipt))
		}
		if err != nil {
			return err
		}
	}
	return rows.Flush()
}
