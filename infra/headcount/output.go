package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	pretty "github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// output is the flag of every command that prints a result.
type output struct {
	JSON bool `name:"json" help:"Print JSON, for programs."`
}

// show prints a result as JSON, or as the table that draw fills in.
func show[T any](o output, result T, draw func(*table)) error {
	if o.JSON {
		return jsonEncoder(os.Stdout, "").Encode(result)
	}
	var t table
	draw(&t)
	t.endRows()
	_, err := fmt.Print(t.text.String())
	return err
}

// showList is show for a list, which JSON has under a name.
func showList[T any](o output, name string, items []T, draw func(*table)) error {
	return show(o, map[string][]T{name: items}, draw)
}

func jsonEncoder(to io.Writer, margin string) *json.Encoder {
	encoder := json.NewEncoder(to)
	encoder.SetIndent(margin, "  ")
	encoder.SetEscapeHTML(false)
	return encoder
}

// table is a command's result for people: lines of text, and rows in columns without borders.
type table struct {
	text strings.Builder
	rows []pretty.Row
	// hasWords marks the columns that hold more than numbers below their first row.
	hasWords []bool
}

func (t *table) row(cells ...string) {
	row := make(pretty.Row, len(cells))
	for i, cell := range cells {
		row[i] = printable(cell)
		if i == len(t.hasWords) {
			t.hasWords = append(t.hasWords, false)
		}
		if len(t.rows) > 0 && strings.Trim(cell, "0123456789,") != "" {
			t.hasWords[i] = true
		}
	}
	t.rows = append(t.rows, row)
}

// line adds text that is no part of a column. Rows after it line up afresh.
func (t *table) line(text string) {
	t.endRows()
	t.text.WriteString(printable(text) + "\n")
}

// endRows draws the rows so far, with columns of numbers set to the right.
func (t *table) endRows() {
	columns := make([]pretty.ColumnConfig, len(t.hasWords))
	for i, hasWords := range t.hasWords {
		columns[i] = pretty.ColumnConfig{Number: i + 1, Align: text.AlignRight}
		if hasWords {
			columns[i].Align = text.AlignLeft
		}
	}
	writer := pretty.NewWriter()
	writer.SetStyle(pretty.Style{Box: pretty.BoxStyle{PaddingRight: "  "}})
	writer.SetColumnConfigs(columns)
	writer.SuppressTrailingSpaces()
	writer.SetOutputMirror(&t.text)
	writer.AppendRows(t.rows)
	writer.Render()
	t.rows, t.hasWords = nil, nil
}

// remark prints notes and warnings to standard error, so that they never mix with a result that a program reads.
func remark(notes ...string) {
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, printable(note))
	}
}

func number[T int | int64](n T) string { return humanize.Comma(int64(n)) }

func plural[T int | int64](n T, noun string) string {
	return number(n) + " " + english.PluralWord(int(n), noun, "")
}

// printable spells out the characters with which text could steer a terminal,
// or turn the rest of its line around. Anyone may choose a public counter's key.
func printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// meter shows long work on a terminal, and nothing elsewhere. The work goes on
// if it cannot be drawn.
type meter struct{ bar *progressbar.ProgressBar }

// progress starts a meter. A total of -1 is unknown.
func progress(total int, what string) meter {
	return meter{progressbar.NewOptions(total,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(isTerminal(os.Stderr)),
		progressbar.OptionSetDescription(what), progressbar.OptionShowCount(),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
	)}
}

func (m meter) step() { _ = m.bar.Add(1) }

func (m meter) end() {
	if isTerminal(os.Stderr) {
		_ = m.bar.Clear()
	}
}
