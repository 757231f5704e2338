package userfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"headcount/shared/platform/sheet"
)

// List is a file of voters or of codes.
type List struct {
	// Items has each one once, in the order of the file.
	Items []string
	// Notes names the lines that were left out.
	Notes []string
}

// listReader is what reading voters and reading codes have in common. Either comes as a column of a table, or as a
// bare list with one on each line.
type listReader struct {
	// noun is "voter" or "code", which is also the column's own name.
	noun string
	// column is what --column gave.
	column string
	// known finds the columns of a header that have a usual name, and loneHeader matches the plain names that may also
	// head a file with no other column.
	known      func(names) []int
	loneHeader *regexp.Regexp

	items []string
	// seen has the first spelling of each item, by its identity.
	seen     map[string]string
	problems Problems
	omitted  omissions
}

func newListReader(noun, column string, loneHeader *regexp.Regexp, known func(names) []int) *listReader {
	return &listReader{noun: noun, column: column, known: known, loneHeader: loneHeader, seen: map[string]string{}}
}

// findColumn takes the header, and returns the table and the column of its items. A bare list has no table.
func (l *listReader) findColumn(from *lines) (*table, int, error) {
	t, start := wideTable(from), slices.DeleteFunc(from.sample(sampleLines), isRemark)
	// Addresses and ids such as auth0|123 hold separators, and are no names of columns.
	if t == nil || hasAt(t.header.text) || t.separator == "|" && strings.ContainsAny(t.header.text, "0123456789") &&
		l.columns(t) == nil {
		t = l.loneColumn(from, start)
	}
	switch {
	case t == nil && l.column != "":
		return nil, 0, fmt.Errorf("no header has a column %q", l.column)
	case t == nil && titleLines(start) > 0:
		return nil, 0, l.headerDoubt(start[0], "a header or a title")
	case t == nil:
		return nil, 0, nil
	}
	t.begin()
	above := slices.IndexFunc(start, func(at line) bool { return at.number == t.header.number })
	switch found := l.columns(t); {
	case found == nil && l.column != "":
		return nil, 0, columnDoubt(t, t.names.named(), fmt.Sprintf("the header has no column %q", l.column))
	case found == nil:
		return nil, 0, columnDoubt(t, t.names.named(), "no column is named as one of "+l.noun+"s")
	case len(found) > 1:
		return nil, 0, columnDoubt(t, found, "two columns could hold the "+l.noun+"s")
	// In a single column, only an empty row or the look of a title tells the lines above a header from items.
	case t.header.width() == 1 && l.column == "" && above > 0 && start[above-1].number == t.header.number-1 &&
		titleLines(slices.Delete(start, above, above+1)) != above:
		return nil, 0, l.headerDoubt(t.header.line, "a header under a title")
	default:
		return t, found[0], nil
	}
}

func (l *listReader) columns(t *table) []int {
	if l.column != "" {
		return t.names.find(plain(l.column))
	}
	if t.header.width() == 1 && l.known(t.names) == nil && l.loneHeader.MatchString(t.names[0]) {
		return []int{0}
	}
	return l.known(t.names)
}

// loneColumn finds the header of a file with one column. A word such as name heads it only on its first line or under
// its title, and if nothing does so more plainly.
func (l *listReader) loneColumn(from *lines, start []line) *table {
	isHeader := func(t *table) bool {
		return t.header.width() == 1 && !strings.ContainsAny(t.header.cells[0], separators+"@") && l.columns(t) != nil
	}
	plainly := func(t *table) bool { return isHeader(t) && (l.column != "" || l.known(t.names) != nil) }
	if t := findTable(from, sampleLines, plainly); t != nil || len(start) == 0 {
		return t
	}
	return findTable(from, start[min(titleLines(start), len(start)-1)].number, isHeader)
}

func columnDoubt(t *table, columns []int, cause string) error {
	doubt := Doubt{Problems: problemAt(t.header.number, "%s (the header is %.200q); choose one with --column, or remove "+
		"the line if it is a title", cause, t.header.text)}
	for _, column := range columns {
		if len(t.names.find(t.names[column])) == 1 && len(doubt.Choices) < maxChoices {
			doubt.Choices = append(doubt.Choices, []string{"--column", strings.TrimSpace(t.header.cell(column))})
		}
	}
	return doubt
}

func (l *listReader) headerDoubt(at line, other string) error {
	text := bare(at)
	const cause = "%.60q could be a %s, or %s; start the file with the line %[2]s, or pass --column %.60[1]q"
	return Doubt{problemAt(at.number, cause, text, l.noun, other), [][]string{{"--column", text}}}
}

// wordings are the ways in which a line reads like words: a phrase, a capitalised word, a word with small letters or
// in another script, and anything with a letter, which stands out among numbers and addresses.
var wordings = []*regexp.Regexp{
	regexp.MustCompile(`^[^@]*\pL[^@]* [^@]*$`), regexp.MustCompile(`^\p{Lu}\p{Ll}+$`),
	regexp.MustCompile(`^[^\d@]*[^\0-\x60{-~][^\d@]*$`), regexp.MustCompile(`^[^@]*\pL[^@]*$`),
}

// titleLines counts the first lines that read like words, in a way that no later line does.
func titleLines(lines []line) (most int) {
	for i, wording := range wordings {
		matches := func(l line) bool { return wording.MatchString(bare(l)) }
		run := slices.IndexFunc(lines, func(l line) bool { return !matches(l) })
		if run > 0 && (run == 1 || run <= len(lines)/2) && !slices.ContainsFunc(lines[run:], matches) &&
			(i < len(wordings)-1 || !strings.ContainsAny(bare(lines[0]), "0123456789")) {
			most = max(most, run)
		}
	}
	return most
}

// readColumn gives add each row's cell in a column.
func (l *listReader) readColumn(t *table, column int, add func(r row, cell string)) {
	for _, r := range t.above {
		l.omitted.add("above the header", r.number, r.text)
	}
	// In a single column, the header might have been meant as an item.
	if t.header.width() == 1 && t.names[0] != l.noun && l.column == "" {
		l.omitted.add("as the header", t.header.number, t.header.text)
	}
	for r := range t.rows(column) {
		switch {
		case r.fault != "":
			l.problems.addf(r.number, "%s", r.fault)
		case t.repeatsHeader(r):
			l.omitted.add("with the header again", r.number, "")
		case len(r.cells) == 1 && len(t.names.named()) > 1:
			l.problems.addf(r.number, "the row has one cell; remove it if it is a note, or separate its cells with %q as "+
				"in the header", t.separator[0])
		default:
			add(r, sheet.Unguard(strings.TrimSpace(r.cell(column))))
		}
		if l.mustStop() {
			return
		}
	}
}

// readLines gives add each line of a bare list.
func (l *listReader) readLines(from *lines, add func(at line, text string)) {
	for next, ok := from.next(); ok && !l.mustStop(); next, ok = from.next() {
		switch text := bare(next); {
		case text == "":
		case isDrawn(text):
			l.problems.addf(next.number, causeDrawn)
		case isRemark(next):
			l.omitted.add("of comment", next.number, text)
		case strings.ContainsAny(text, ",;\t\"") && recipients(text) == nil:
			l.problems.addf(next.number, "the line has a separator or a quote, so the file seems to be a table; head the "+
				"%ss' column with %[1]s, or name it with --column", l.noun)
		default:
			add(next, text)
		}
	}
}

// isRemark is true of a comment, and of the line that tells Excel a file's separator.
func isRemark(l line) bool { return isComment(row{line: l}) || bare(l) == "sep=" }

// bare is a line without the separators and the quotes that a spreadsheet puts around a single cell.
func bare(l line) string {
	text := strings.TrimSpace(strings.TrimRight(strings.TrimSpace(l.text), ",;"))
	for _, opening := range []string{`"`, `="`} {
		if inner, ok := strings.CutPrefix(text, opening); ok && strings.Index(inner, `"`) == len(inner)-1 && inner != "" {
			text = strings.TrimSpace(inner[:len(inner)-1])
		}
	}
	return sheet.Unguard(text)
}

// keep adds an item, unless an earlier one has its identity.
func (l *listReader) keep(at line, item string, identity func(string) string) {
	err := checkID(l.noun, item)
	switch first, seen := l.seen[identity(item)]; {
	case err != nil:
		l.problems.addf(at.number, "%v", err)
	case !seen:
		// The item is part of its line, which would otherwise stay in memory with it.
		item = strings.Clone(item)
		l.seen[identity(item)], l.items = item, append(l.items, item)
	case first != item && strings.EqualFold(first, item):
		l.omitted.add("with an earlier address in another case, which is one voter, as first spelled", at.number, item)
	default:
		l.omitted.add("with a "+l.noun+" that came earlier", at.number, item)
	}
}

func (l *listReader) mustStop() bool { return l.problems.full() || len(l.items) > maxItems }

func (l *listReader) result() (List, error) {
	if len(l.items) > maxItems {
		return List{}, fmt.Errorf("the file has over %d %ss; split it", maxItems, l.noun)
	}
	if err := l.problems.orNil(); err != nil {
		return List{}, err
	}
	if len(l.items) == 0 {
		return List{}, errors.New(strings.Join(slices.Insert(l.omitted.notes(), 0, "the file names no "+l.noun), "\n"))
	}
	return List{Items: l.items, Notes: l.omitted.notes()}, nil
}
