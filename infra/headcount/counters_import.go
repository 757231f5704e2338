package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math/big"
	"os"
	"runtime/debug"
	"strings"

	"github.com/dustin/go-humanize"

	"headcount/client"
	"headcount/infra/headcount/internal/transfer"
	"headcount/infra/headcount/internal/userfile"
)

const (
	// previewRows is how much of a file a dry run shows to people.
	previewRows = 10
	// importMemory makes the collector work harder near the 256 MB that an import may take. Left alone, it lets the
	// heap grow to twice what a million rows need.
	importMemory = 200 << 20
)

type importCmd struct {
	inGroup
	File       string   `arg:"" help:"The CSV file, or - for standard input."`
	DryRun     bool     `help:"Check the file and show how it is read, but write nothing."`
	Paths      bool     `help:"Turn each address into the key that embed.js counts it under, and add up rows that meet."`
	Sum        bool     `help:"Add up the rows that have one key."`
	CountRows  bool     `help:"Take each row as one visit, as in a log."`
	Column     []string `sep:"none" placeholder:"ROLE=NAME" help:"Name the column of the key, total, pc, mobile or other."`
	TotalIsKey bool     `help:"Read a row named Total or Sum as a counter."`
	fileEncoding
	output
}

func (importCmd) Help() string {
	return `Each row becomes a counter's base, which is added to the visits counted here. A base replaces the one before,
so the import is safe to run again, and while traffic runs. For the same reason a second file does not add to the
first: join them, and pass --sum. If your pages use embed.js, pass --paths, unless they set data-spa="hash".

It reads the page reports of Google Analytics, Plausible, Matomo, GoatCounter and Umami, the output of a WordPress
query, and any table whose header names a key and a count. Case, spaces and punctuation in a name do not matter.

  key                or path, page, page path, url, slug, id
  total              or views, visits, count, hits, page views
  pc, mobile, other  or desktop, mobile views, and so on

What a total has beyond pc and mobile goes under other. A count may be written 18815, 18,815 or 18 815; one with two
readings, such as 1.234, is refused. A totals row is left out if it is the sum of the others.

A row that "counters export" wrote is left alone if it would go into the very counter that it came from, since its
visits are there already. A counter that was deleted since then gets its counts back.

` + fileRules + `

Examples:

  headcount counters import blog pages.csv --paths --dry-run
  headcount counters import blog goatcounter.csv --paths --count-rows
  headcount counters import blog posts.csv --column key=permalink --column total=read_count --encoding cp949`
}

type importResult struct {
	DryRun bool `json:"dry_run"`
	// Counters and Visits are what was imported, or would be.
	Counters       int      `json:"counters"`
	Visits         *big.Int `json:"visits"`
	LeftAlone      int      `json:"left_alone"`
	IgnoredColumns []string `json:"ignored_columns"`
	TotalsLine     int      `json:"totals_line,omitempty"`
	Notes          []string `json:"notes,omitempty"`
}

type keyedBase struct {
	Key string `json:"key"`
	client.Base
}

func (c importCmd) Run(ctx context.Context) error {
	debug.SetMemoryLimit(importMemory)
	file, err := c.read(ctx)
	if err != nil {
		return fmt.Errorf("nothing was imported from %s:\n%w", c.File, err)
	}
	remark(file.Notes...)
	group, err := c.open(ctx)
	if err != nil {
		return err
	}
	rows, err := transfer.Foreign(ctx, group, file)
	if err != nil {
		return err
	}
	result := importResult{
		DryRun: c.DryRun, Counters: len(rows), Visits: new(big.Int), LeftAlone: len(file.Rows) - len(rows),
		IgnoredColumns: file.IgnoredColumns, TotalsLine: file.TotalsLine, Notes: file.Notes,
	}
	for _, row := range rows {
		result.Visits.Add(result.Visits, big.NewInt(row.Total()))
	}
	switch {
	case c.DryRun && c.JSON && len(rows) > 0:
		return result.writeWithBases(os.Stdout, rows)
	case c.DryRun:
		return show(c.output, result, func(t *table) { drawPreview(t, rows); result.draw(t, c.Group) })
	}
	meter := progress(len(rows), "counters")
	err = transfer.Import(ctx, group, rows, meter.step)
	meter.end()
	if err != nil {
		return err
	}
	return show(c.output, result, func(t *table) { result.draw(t, c.Group) })
}

func (c importCmd) read(ctx context.Context) (userfile.Counts, error) {
	options := userfile.Options{
		Columns: map[userfile.Role]string{}, TotalIsKey: c.TotalIsKey, Paths: c.Paths, Sum: c.Sum, CountRows: c.CountRows,
	}
	for _, column := range c.Column {
		role, name, ok := strings.Cut(column, "=")
		if !ok {
			const format = "--column %q must be a role, = and the column's name, such as key=permalink"
			return userfile.Counts{}, fmt.Errorf(format, column)
		}
		options.Columns[userfile.Role(role)] = name
	}
	return parseFile(ctx, c.File, c.fileEncoding, func(file userfile.File) (userfile.Counts, error) {
		return userfile.Bases(file, options)
	})
}

// writeWithBases prints the result as JSON with one more field, "bases". It encodes them one at a time, since a
// million at once would take several times the memory of the import itself.
func (r importResult) writeWithBases(to io.Writer, rows []*userfile.Base) error {
	var encoded bytes.Buffer
	if err := jsonEncoder(&encoded, "").Encode(r); err != nil {
		return err
	}
	w := bufio.NewWriter(to) // It keeps its first error for Flush.
	fmt.Fprintf(w, "%s,\n  \"bases\": [", bytes.TrimSuffix(encoded.Bytes(), []byte("\n}\n")))
	encoder, separator := jsonEncoder(&encoded, "    "), ""
	for _, row := range rows {
		encoded.Reset()
		if err := encoder.Encode(keyedBase{row.Key, row.Base}); err != nil {
			return err
		}
		fmt.Fprintf(w, "%s\n    %s", separator, bytes.TrimSpace(encoded.Bytes()))
		separator = ","
	}
	fmt.Fprint(w, "\n  ]\n}\n")
	return w.Flush()
}

func drawPreview(t *table, rows []*userfile.Base) {
	for i, base := range rows[:min(len(rows), previewRows)] {
		if i == 0 {
			t.row("KEY", "PC", "MOBILE", "OTHER")
		}
		t.row(base.Key, number(base.PC), number(base.Mobile), number(base.Other))
	}
	if more := len(rows) - previewRows; more > 0 {
		t.line("and " + number(more) + " more")
	}
}

func (r importResult) draw(t *table, group string) {
	visits := humanize.BigComma(r.Visits) + " visits"
	if r.Visits.IsInt64() {
		visits = plural(r.Visits.Int64(), "visit")
	}
	summary := "Imported %s with %s into %s."
	if r.DryRun {
		summary = "Would import %s with %s into %s. Nothing was written."
	}
	t.line(fmt.Sprintf(summary, plural(r.Counters, "counter"), visits, group))
	if r.LeftAlone > 0 {
		t.line("Left alone " + plural(r.LeftAlone, "counter") +
			" that the file was exported from: a base would count their visits twice.")
	}
	if r.TotalsLine > 0 {
		t.line(fmt.Sprintf("Left out the totals row on line %d.", r.TotalsLine))
	}
	if len(r.IgnoredColumns) > 0 {
		t.line("Ignored columns: " + strings.Join(r.IgnoredColumns, ", "))
	}
}
