package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"headcount/client"
	"headcount/infra/headcount/internal/userfile"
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
	p, view, err := c.read(ctx)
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
		t.row("PLACE", "VOTER", "NAME", "CHOICES", "SINCE", "SEATS")
		for i, ballot := range line {
			t.row(number(i+1), orZero(ballot.Voter), ballot.Name, strings.Join(ballot.Choices, " "),
				ballot.CastAt.Format(time.RFC3339), number(max(ballot.Seats, 1)))
		}
	})
}

type codesCmd struct {
	Add    addCodesCmd    `cmd:"" help:"Upload a file of codes."`
	List   listCodesCmd   `cmd:"" help:"Write every code, with the receipt that holds it, as CSV."`
	Remove removeCodesCmd `cmd:"" help:"Take codes off offer."`
}

func (codesCmd) Help() string {
	return `A poll that was created with --codes gives each seated voter one of these.

Example:

  headcount polls codes add drop codes.txt`
}

type addCodesCmd struct {
	onPoll
	File    string   `arg:"" help:"One code on each line, or CSV with a code column; - for standard input."`
	Column  string   `placeholder:"NAME" help:"The file's column of codes, if it has another name."`
	Where   []string `sep:"none" xor:"rows" placeholder:"COLUMN=VALUE" help:"Upload only the rows with this value, in any letter case. Repeat it for more columns, or for more values of one."`
	AllRows bool     `xor:"rows" help:"Upload every row, whatever its status."`
	fileEncoding
	output
}

func (addCodesCmd) Help() string {
	return `The file has one code on each line, or is a table with a column such as code or "Coupon code". A code has up
to 128 bytes, and keeps its leading zeros and letter case. One that the poll has already is ignored, so an upload that
was cut short is finished by running it again.

A table with a column that tells of use or status needs --where or --all-rows. From a file that "polls codes list"
wrote, only the free codes are taken.

` + fileRules + `

Examples:

  headcount polls codes add drop codes.txt
  headcount polls codes add drop coupons.csv --column coupon --encoding cp949
  headcount polls codes add drop discounts.csv --column Name --where Status=Active`
}

func (c addCodesCmd) Run(ctx context.Context) error {
	read := func(file userfile.File) (userfile.List, error) {
		return userfile.Codes(file, userfile.CodeOptions{Column: c.Column, Where: c.Where, AllRows: c.AllRows})
	}
	codes, err := parseFile(ctx, c.File, c.fileEncoding, read)
	if err != nil {
		return fmt.Errorf("no codes were added from %s:\n%w", c.File, err)
	}
	remark(codes.Notes...)
	p, view, err := c.read(ctx)
	switch {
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
	p, _, err := c.read(ctx)
	if err != nil {
		return err
	}
	cells := func(code client.UploadedCode) []string { return []string{code.Code, orZero(code.Receipt)} }
	codes := listing[client.UploadedCode]{
		name: "codes", size: -1, items: p.Codes(ctx), csv: csvOf([]string{"code", "receipt"}, cells),
	}
	return codes.export(c.output, c.destination)
}

type removeCodesCmd struct {
	onPoll
	Codes []string `arg:"" name:"code" help:"The codes, exactly as they were uploaded."`
	output
}

func (removeCodesCmd) Help() string {
	return `A code that a voter has been given stays, and is named, and the command exits 1. The others are removed
all the same. A code that the poll does not have is no error.

Example:

  headcount polls codes remove drop SAVE-1 SAVE-2`
}

func (c removeCodesCmd) Run(ctx context.Context) error {
	p, err := c.open(ctx)
	if err != nil {
		return err
	}
	var given []string
	for _, code := range c.Codes {
		if err := p.RemoveCode(ctx, code); client.CodeOf(err) == "code_given" {
			given = append(given, code)
		} else if err != nil {
			return fmt.Errorf("stopped at %q, and the same command is safe to run again: %w", code, err)
		}
	}
	if given != nil {
		return fmt.Errorf("given to a voter already, and so kept: %s\nNo other code that you named is on offer now",
			strings.Join(given, ", "))
	}
	return showList(c.output, "codes", c.Codes, func(t *table) {
		t.line("Not on offer in " + c.ID + " now: " + strings.Join(c.Codes, ", "))
	})
}
