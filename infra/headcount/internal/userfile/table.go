package userfile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	separators = ",;\t|"
	// headerWithin is how far down a header is looked for.
	headerWithin = 100
)

// table is a file with a header, and perhaps a title above that.
type table struct {
	separator rune
	header    row
	// above is the rows before the header that are not empty.
	above []row
	// body is the text after the header.
	body string
	// spaced is true if a space follows the header's separators.
	spaced bool
}

type row struct {
	line  int
	cells []string
}

// cell is empty for a column that the row or the file does not have.
func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

func filled(cell string) bool { return strings.TrimSpace(cell) != "" }

// plain spells a column's name without case, spaces or punctuation.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFC.String(name))
}

// columns finds the cells that hold one of the plain names.
func columns(cells []string, names ...string) []int {
	var found []int
	for i, cell := range cells {
		if name := plain(cell); name != "" && slices.Contains(names, name) {
			found = append(found, i)
		}
	}
	return found
}

// findTable takes the first line that is a header under some separator. The
// header thus settles the separator, and nothing is guessed from the data.
func findTable(text string, isHeader func(cells []string) bool) (*table, bool) {
	var passed []string
	for rest := text; rest != "" && len(passed) < headerWithin; {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		for _, separator := range separators {
			t := &table{separator: separator, body: rest, spaced: separator != '\t' && strings.Contains(line, string(separator)+" ")}
			if t.header = t.split(len(passed)+1, line); !isHeader(t.header.cells) {
				continue
			}
			for i, line := range passed {
				if r := t.split(i+1, line); slices.ContainsFunc(r.cells, filled) {
					t.above = append(t.above, r)
				}
			}
			return t, true
		}
		passed = append(passed, line)
	}
	return nil, false
}

func (t *table) reader(text string) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = t.separator, -1, t.spaced
	return reader
}

// split reads one line alone, so that a stray quote in a title swallows nothing.
func (t *table) split(number int, line string) row {
	cells, err := t.reader(line).Read()
	if err != nil {
		cells = []string{line}
	}
	return row{number, cells}
}

// rows yields the rows that are not empty and line up with the header, and adds
// the others to problems.
func (t *table) rows(problems *Problems) iter.Seq[row] {
	named := len(t.header.cells)
	for !filled(t.header.cells[named-1]) {
		named--
	}
	return func(yield func(row) bool) {
		reader := t.reader(t.body)
		for count := 0; ; {
			cells, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			if err == nil && !slices.ContainsFunc(cells, filled) {
				continue
			}
			r := row{cells: cells}
			broken, isBroken := errors.AsType[*csv.ParseError](err)
			if isBroken {
				r.line = broken.StartLine
			} else {
				r.line, _ = reader.FieldPos(0)
			}
			r.line += t.header.line
			switch count++; {
			case count > maxRows:
				*problems = Problems{{r.line, fmt.Sprintf("the file has over %d rows; split it", maxRows)}}
				return
			case isBroken:
				problems.add(r.line, `a quote is out of place or never closed; put a cell that holds " in quotes, and double that "`)
			// Even an empty cell too many shows that the others have moved.
			case len(cells) > len(t.header.cells) || slices.ContainsFunc(cells[min(named, len(cells)):], filled):
				problems.add(r.line, fmt.Sprintf("the row has more cells than the header's %d; put a cell that holds %q in quotes", named, t.separator))
			case !yield(r):
				return
			}
		}
	}
}
