package main

import (
	"context"
	"fmt"
	"io"
	"math/big"
	"strings"

	"headcount/infra/headcount/internal/transfer"
	"headcount/infra/headcount/internal/userfile"
	"headcount/shared/counter"
)

// previewRows is how much of a file a dry run shows to people.
const previewRows = 10

type importCmd struct {
	inGroup
	File       string   `arg:"" help:"The CSV file, or - for standard input."`
	DryRun     bool     `help:"Check the file and show how it is read, but write nothing."`
	Column     []string `sep:"none" placeholder:"ROLE=NAME" help:"Name the column that holds the key, total, pc, mobile or other."`
	TotalIsKey bool     `help:"Read a row named Total or Sum as a counter."`
	output
}

func (importCmd) Help() string {
	return `Each row becomes a counter's base, which is added to the visits counted here. A base replaces the one before, so the import is safe to run again, and while traffic runs. The whole file is checked before anything is written.

The file needs a header with a key column and a total (or views) column, or pc, mobile and other. A row that was exported from the very counter that it would go into is left alone, since its visits are there already.

Examples:

  headcount counters import blog views.csv --dry-run
  headcount counters import blog posts.csv --column key=permalink --column total=read_count`
}

type importResult struct {
	DryRun bool `json:"dry_run"`
	// Counters and Visits are what was imported, or would be.
	Counters       int      `json:"counters"`
	Visits         *big.Int `json:"visits"`
	LeftAlone      int      `json:"left_alone"`
	IgnoredColumns []string `json:"ignored_columns"`
	TotalsLine     int      `json:"totals_line,omitempty"`
	// Bases is set by a dry run.
	Bases []keyedBase `json:"bases,omitempty"`
}

type keyedBase struct {
	Key string `json:"key"`
	counter.Base
}

func (c importCmd) Run(ctx context.Context) error {
	options := userfile.Options{Columns: map[userfile.Role]string{}, TotalIsKey: c.TotalIsKey}
	for _, column := range c.Column {
		role, name, ok := strings.Cut(column, "=")
		if !ok {
			return fmt.Errorf("--column %q must be a role, = and the column's name, such as key=permalink", column)
		}
		options.Columns[userfile.Role(role)] = name
	}
	file, err := readFile(ctx, c.File, func(r io.Reader) (userfile.Counts, error) { return userfile.Bases(r, options) })
	if err != nil {
		return fmt.Errorf("nothing was imported from %s:\n%w", c.File, err)
	}
	group, err := c.open(ctx)
	if err != nil {
		return err
	}
	rows, err := transfer.Foreign(ctx, group, file.Rows)
	if err != nil {
		return err
	}
	result := importResult{
		DryRun: c.DryRun, Counters: len(rows), Visits: new(big.Int), LeftAlone: len(file.Rows) - len(rows),
		IgnoredColumns: file.IgnoredColumns, TotalsLine: file.TotalsLine,
	}
	for _, row := range rows {
		result.Visits.Add(result.Visits, big.NewInt(row.Total()))
		if c.DryRun {
			result.Bases = append(result.Bases, keyedBase{row.Key, row.Base})
		}
	}
	if !c.DryRun {
		meter := progress(len(rows), "counters")
		err = transfer.Import(ctx, group, rows, meter.step)
		meter.end()
		if err != nil {
			return err
		}
	}
	return show(c.output, result, func(t *table) { result.draw(t, c.Group) })
}

func (r importResult) draw(t *table, group string) {
	for i, base := range r.Bases[:min(len(r.Bases), previewRows)] {
		if i == 0 {
			t.row("KEY", "PC", "MOBILE", "OTHER")
		}
		t.row(base.Key, number(base.PC), number(base.Mobile), number(base.Other))
	}
	if more := len(r.Bases) - previewRows; more > 0 {
		t.line("and " + number(more) + " more")
	}
	visits := r.Visits.String() + " visits"
	if r.Visits.IsInt64() {
		visits = plural(r.Visits.Int64(), "visit")
	}
	summary := "Imported %s with %s into %s."
	if r.DryRun {
		summary = "Would import %s with %s into %s. Nothing was written."
	}
	t.line(fmt.Sprintf(summary, plural(r.Counters, "counter"), visits, group))
	if r.LeftAlone > 0 {
		t.line("Left alone " + plural(r.LeftAlone, "counter") + " that the file was exported from: a base would count their visits twice.")
	}
	if r.TotalsLine > 0 {
		t.line(fmt.Sprintf("Left out the totals row on line %d.", r.TotalsLine))
	}
	if len(r.IgnoredColumns) > 0 {
		t.line("Ignored columns: " + strings.Join(r.IgnoredColumns, ", "))
	}
}
