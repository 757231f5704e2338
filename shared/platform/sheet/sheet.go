// Package sheet writes CSV that a spreadsheet opens as text.
package sheet

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
)

// BOM makes Excel read a file as UTF-8.
const BOM = "\ufeff"

// Writer writes rows after a BOM and a header.
type Writer struct{ csv *csv.Writer }

// NewWriter starts a sheet.
func NewWriter(w io.Writer, header ...string) (*Writer, error) {
	sheet := &Writer{csv: csv.NewWriter(w)}
	sheet.csv.UseCRLF = true
	if _, err := io.WriteString(w, BOM); err != nil {
		return nil, err
	}
	return sheet, sheet.Row(header...)
}

// Row writes one row, with a ' before each cell that a spreadsheet would run.
func (w *Writer) Row(cells ...string) error {
	guarded := make([]string, len(cells))
	for i, cell := range cells {
		guarded[i] = cell
		if needsGuard(cell) {
			guarded[i] = "'" + cell
		}
	}
	return w.csv.Write(guarded)
}

// Flush writes out what is buffered.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

// dateLike matches what a spreadsheet may turn into a date, a time or a number, such as 3-2, Mar 2 or 3월 2일.
var dateLike = regexp.MustCompile(
	`(?i)^(?:[\d\s./:,년월일시분-]|[ap]m|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)+$`)

// NotADate puts a ' before text for people that a spreadsheet would convert.
func NotADate(text string) string {
	if dateLike.MatchString(text) && strings.ContainsAny(text, "0123456789") && !needsGuard(text) {
		return "'" + text
	}
	return text
}

// Unguard undoes what Row did to a cell.
func Unguard(cell string) string {
	if needsGuard(cell) {
		return strings.TrimPrefix(cell, "'")
	}
	return cell
}

// needsGuard looks past quotes too, so that a cell which really starts with '=
// gets a guard of its own, and Unguard gives every cell back exactly.
func needsGuard(cell string) bool {
	return strings.IndexAny(strings.TrimLeft(cell, "' "), "=+-@\t\r＝＋－＠") == 0
}
