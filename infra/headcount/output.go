package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/rivo/uniseg"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"headcount/shared/counter/badge"
)

// output is the flag of every command that prints a result.
type output struct {
	JSON bool `name:"json" help:"Print JSON, for programs."`
}

// show prints a result as JSON, or as the table that draw fills in.
func show[T any](o output, result T, draw func(*table)) error {
	if o.JSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	var t table
	draw(&t)
	t.endRows()
	_, err := fmt.Print(t.text.String())
	return err
}

// table lines up rows by their width on screen, which text/tabwriter gets wrong
// for Korean. A column that holds only numbers is set to the right.
type table struct {
	text strings.Builder
	rows [][]string
}

func (t *table) row(cells ...string) {
	shown := make([]string, len(cells))
	for i, cell := range cells {
		shown[i] = printable(cell)
	}
	t.rows = append(t.rows, shown)
}

// line adds text that is no part of a column. Rows after it line up afresh.
func (t *table) line(text string) {
	t.endRows()
	t.text.WriteString(printable(text) + "\n")
}

func (t *table) endRows() {
	widths, words := map[int]int{}, map[int]bool{}
	for r, cells := range t.rows {
		for c, cell := range cells {
			widths[c] = max(widths[c], uniseg.StringWidth(cell))
			words[c] = words[c] || r > 0 && strings.Trim(cell, "0123456789,") != ""
		}
	}
	for _, cells := range t.rows {
		line := ""
		for c, cell := range cells {
			if pad := strings.Repeat(" ", widths[c]-uniseg.StringWidth(cell)); words[c] {
				line += cell + pad + "  "
			} else {
				line += pad + cell + "  "
			}
		}
		t.text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	t.rows = nil
}

func number[T int | int64](n T) string { return badge.Thousands(int64(n)) }

func plural[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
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
		progressbar.OptionSetDescription(what), progressbar.OptionShowCount(), progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
	)}
}

func (m meter) step() { _ = m.bar.Add(1) }

func (m meter) end() {
	if isTerminal(os.Stderr) {
		_ = m.bar.Clear()
	}
}
