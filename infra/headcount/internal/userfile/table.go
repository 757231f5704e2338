package userfile

import (
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	separators = ",;\t|"
	// sampleLines is how far ahead a reader looks to learn what a column holds.
	sampleLines = 100

	causeQuote = `a quote is out of place or never closed; put a cell that holds " in quotes, and double that "`
	causeDrawn = "this is a table drawn for a screen; export it as CSV (psql --csv, mysql --batch, sqlite3 -csv -header)"
)

// drawn matches the rules and the footer with which a database's shell draws a table, and Markdown's fence.
var drawn = regexp.MustCompile(`^[-+|:\s─-╿]*[-─]{3}[-+|:\s─-╿]*$|^\(\d+ rows?\)$|^\x60{3}`)

// table is a file with a header, and perhaps a title above that.
type table struct {
	lines     *lines
	separator string
	// spaced is true if a space follows the header's separators.
	spaced bool
	header row
	// names is the header's cells, spelt as plain does.
	names names
	// above is the rows before the header that are not empty.
	above []row
}

type row struct {
	line
	cells []string
	// afterGap is true if an empty row came just before.
	afterGap bool
	// fault is why the cells cannot be trusted, if they cannot.
	fault string
}

// cell is empty for a column that the row or the file does not have.
func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

// width leaves out the empty cells at a row's end, with which a spreadsheet pads a title.
func (r row) width() int {
	width := len(r.cells)
	for width > 0 && !filled(r.cells[width-1]) {
		width--
	}
	return width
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

// names is the plain names of a table's columns.
type names []string

func (n names) matching(match func(name string) bool) []int {
	var found []int
	for i, name := range n {
		if name != "" && match(name) {
			found = append(found, i)
		}
	}
	return found
}

func (n names) named() []int { return n.matching(func(string) bool { return true }) }

// find returns the columns that have one of the wanted names.
func (n names) find(wanted ...string) []int {
	return n.matching(func(name string) bool { return slices.Contains(wanted, name) })
}

func (n names) hasAll(wanted ...string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(n, name) })
}

// tableAt is the table that a line would head, under a separator. It takes no line.
func tableAt(l *lines, header line, separator string) *table {
	t := &table{lines: l, separator: separator}
	t.spaced = separator != "\t" && strings.Contains(header.text, separator+" ")
	t.header = t.split(header)
	for _, cell := range t.header.cells {
		t.names = append(t.names, plain(cell))
	}
	return t
}

// findTable returns the first of the next lines that is a header under some separator, or nil.
func findTable(l *lines, within int, isHeader func(*table) bool) *table {
	for _, next := range l.sample(within) {
		for separator := range strings.SplitSeq(separators, "") {
			if t := tableAt(l, next, separator); isHeader(t) {
				return t
			}
		}
	}
	return nil
}

// wideTable finds a table of several columns by its shape alone, so that no value can pass for a column's name: the
// header is the first row that is as wide as most rows. The separator is the one that splits the rows most evenly.
func wideTable(l *lines) (best *table) {
	sample, bestScore := slices.DeleteFunc(l.sample(sampleLines), isRemark), 0
	for separator := range strings.SplitSeq("\t;,|", "") {
		var rows []row
		var widths []int
		for _, next := range sample {
			rows = append(rows, tableAt(l, next, separator).header)
			widths = append(widths, rows[len(rows)-1].width())
		}
		slices.Sort(widths)
		first := slices.IndexFunc(rows, func(r row) bool { return r.width() >= max(widths[(len(widths)-1)/2], 2) })
		// A wide line above a single cell is a list's title, unless that cell goes on to another line.
		isSingle := func(r row) bool { return len(r.cells) == 1 && strings.Count(r.text, `"`)%2 == 0 }
		if first < 0 || first+1 < len(rows) && isSingle(rows[first+1]) {
			continue
		}
		score := 0
		for _, r := range rows[first:] {
			if len(r.cells) == len(rows[first].cells) {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = tableAt(l, sample[first], separator), score
		}
	}
	return best
}

// begin takes the header and the lines above it.
func (t *table) begin() {
	for passed, _ := t.lines.next(); passed.number < t.header.number; passed, _ = t.lines.next() {
		if r := t.split(passed); r.width() > 0 {
			t.above = append(t.above, r)
		}
	}
}

func (t *table) reader(from io.Reader) *csv.Reader {
	reader := csv.NewReader(from)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = rune(t.separator[0]), -1, t.spaced
	return reader
}

// split reads one line alone, so that a stray quote in it swallows no other. Programs that do not know CSV write such
// quotes as they are, as in `The 12" wheel` or `"Hello" again`.
func (t *table) split(l line) row {
	if strings.Contains(l.text, `"`) {
		reader := t.reader(strings.NewReader(l.text))
		reader.LazyQuotes = true
		if cells, err := reader.Read(); err == nil && len(cells) >= len(t.header.cells) {
			return row{line: l, cells: cells}
		}
	}
	cells := strings.Split(l.text, t.separator)
	for i := 0; t.spaced && i < len(cells); i++ {
		cells[i] = strings.TrimLeftFunc(cells[i], unicode.IsSpace)
	}
	return row{line: l, cells: cells}
}

// sample returns the first rows below the header, and takes none.
func (t *table) sample() []row {
	var rows []row
	for _, next := range t.lines.sample(sampleLines) {
		if next.number > t.header.number {
			rows = append(rows, t.split(next))
		}
	}
	return rows
}

// repeatsHeader is true of the header of a second file that was joined to the first.
func (t *table) repeatsHeader(r row) bool {
	return slices.EqualFunc(r.cells, t.header.cells, func(cell, name string) bool {
		return strings.TrimPrefix(cell, "\ufeff") == name
	})
}

// rows yields the rows that are not empty. A stray quote is a fault only in one of the used columns.
func (t *table) rows(used ...int) iter.Seq[row] {
	named := t.header.width()
	return func(yield func(row) bool) {
		source := &rowSource{lines: t.lines}
		reader, afterGap := t.reader(source), false
		for first, ok := t.lines.peek(0); ok; first, ok = t.lines.peek(0) {
			var r row
			if strings.Contains(first.text, `"`) {
				r = t.readQuoted(reader, source, used)
			} else {
				t.lines.next()
				r = t.split(first)
			}
			switch {
			case r.fault != "":
			case r.width() == 0:
				afterGap = true
				continue
			case isDrawn(r.text):
				r.fault = causeDrawn
			// Even an empty cell too many shows that the others have moved.
			case len(r.cells) > len(t.header.cells) || r.width() > named:
				r.fault = fmt.Sprintf("the row has more cells than the header's %d; put a cell that holds %q in quotes",
					named, t.separator[0])
			}
			r.afterGap, afterGap = afterGap, false
			if !yield(r) {
				return
			}
		}
	}
}

func isDrawn(text string) bool {
	return (strings.Contains(text, "---") || strings.ContainsAny(text, "─(`")) && drawn.MatchString(text)
}

// readQuoted reads a row that has quotes, and so may span lines.
func (t *table) readQuoted(reader *csv.Reader, source *rowSource, used []int) row {
	first, _ := t.lines.peek(0)
	source.lineCount, source.byteCount = 0, 0
	cells, err := reader.Read()
	r := row{line: first, cells: cells}
	// MySQL quotes nothing, so one title that starts with a quote and a later one that ends with one look like a cell.
	swallowsRow := func(cell string) bool { return strings.Count(cell, "\t") >= max(len(t.header.cells)-1, 1) }
	switch {
	case source.lineCount > 1 && (err != nil || t.separator == "\t" && slices.ContainsFunc(cells, swallowsRow)):
		r.fault = causeQuote
	case err != nil:
		r = t.split(first)
		hasQuote := func(column int) bool { return strings.Contains(r.cell(column), `"`) }
		if len(r.cells) != len(t.header.cells) || slices.ContainsFunc(used, hasQuote) || source.ranOut {
			r.fault = causeQuote
		}
	}
	return r
}

// rowSource hands a csv.Reader one line at a time, so that it never reads past the row that it was asked for.
type rowSource struct {
	lines   *lines
	pending string
	// lineCount and byteCount are what the current row has taken.
	lineCount, byteCount int
	// ranOut is true if the file ended inside a quote.
	ranOut bool
}

func (s *rowSource) Read(p []byte) (int, error) {
	if s.pending == "" {
		if s.byteCount > maxRowBytes {
			return 0, io.ErrUnexpectedEOF
		}
		next, ok := s.lines.next()
		s.ranOut = !ok
		if s.ranOut {
			return 0, io.EOF
		}
		s.pending = next.text + "\n"
		s.lineCount, s.byteCount = s.lineCount+1, s.byteCount+len(s.pending)
	}
	n := copy(p, s.pending)
	s.pending = s.pending[n:]
	return n, nil
}
