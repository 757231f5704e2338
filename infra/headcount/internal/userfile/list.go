package userfile

import (
	"errors"
	"fmt"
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

	items []string
	// seen has the first spelling of each item, by its identity.
	seen     map[string]string
	problems Problems
	omitted  omissions
}

// chooseColumn refuses a table in which it is not clear which column is meant, or whether the header is one: in a
// bare list it could be an item, unless every line above it is a title.
func (l *listReader) chooseColumn(t *table, found []int, isTitle func(text string) bool) (int, error) {
	if len(found) > 1 {
		doubt := Doubt{Problems: problemAt(t.header.number,
			"two columns could hold the %ss; remove one, or choose with --column", l.noun)}
		for _, column := range found[:min(len(found), maxChoices)] {
			if name := strings.TrimSpace(t.header.cell(column)); len(t.names.find(plain(name))) == 1 {
				doubt.Choices = append(doubt.Choices, []string{"--column", name})
			}
		}
		return 0, doubt
	}
	isNoItem := func(r row) bool { return isRemark(r.line) || isTitle(bare(r.line)) }
	if l.column == "" && len(t.header.cells) == 1 && !every(t.above, isNoItem) {
		return 0, l.headerDoubt(t.header.line, "a header under a title")
	}
	return found[0], nil
}

func (l *listReader) headerDoubt(at line, other string) error {
	text := bare(at)
	const cause = "%.60q could be a %s, or %s; start the file with the line %[2]s, or pass --column %.60[1]q"
	return Doubt{problemAt(at.number, cause, text, l.noun, other), [][]string{{"--column", text}}}
}

// readColumn gives add each row's cell in a column.
func (l *listReader) readColumn(t *table, column int, add func(at line, cell string)) {
	for _, r := range t.above {
		l.omitted.add("above the header", r.number, r.text)
	}
	// In a bare list, the header might have been meant as an item.
	if len(t.header.cells) == 1 && t.names[0] != l.noun && l.column == "" {
		l.omitted.add("as the header", t.header.number, t.header.text)
	}
	for r := range t.rows(column) {
		switch {
		case r.fault != "":
			l.problems.addf(r.number, "%s", r.fault)
		case t.repeatsHeader(r):
			l.omitted.add("with the header again", r.number, "")
		case len(r.cells) == 1 && len(t.names.matching(func(string) bool { return true })) > 1:
			l.problems.addf(r.number, "the row has one cell; remove it if it is a note, or part its cells with %q as in "+
				"the header", t.separator[0])
		default:
			add(r.line, sheet.Unguard(strings.TrimSpace(r.cell(column))))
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

// isTableRow refuses a line of a bare list that seems to have cells.
func (l *listReader) isTableRow(at line, text string) bool {
	if !strings.ContainsAny(text, ",;\t\"") {
		return false
	}
	l.problems.addf(at.number, "the line has a separator or a quote, so the file seems to be a table; head the %ss' "+
		"column with %[1]s, or name it with --column", l.noun)
	return true
}

// keep adds an item, unless an earlier one has its identity.
func (l *listReader) keep(at line, item string, identity func(string) string) {
	switch first, seen := l.seen[identity(item)]; {
	case isScientific(item):
		l.problems.addf(at.number, "%s %q %v", l.noun, item, errScientific)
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
		return List{}, fmt.Errorf("the file has over %s; split it", counted(maxItems, l.noun))
	}
	if err := l.problems.orNil(); err != nil {
		return List{}, err
	}
	if len(l.items) == 0 {
		return List{}, errors.New(strings.Join(slices.Insert(l.omitted.notes(), 0, "the file names no "+l.noun), "\n"))
	}
	list := List{Items: l.items, Notes: l.omitted.notes()}
	if i := slices.IndexFunc(l.items, hasPointZero); i >= 0 {
		list.Notes = append(list.Notes, fmt.Sprintf(pointZeroWarning, l.items[i]))
	}
	return list, nil
}

// isFirstLine is true if only empty lines are above a header that findTable is trying.
func isFirstLine(t *table) bool {
	start := t.lines.sample(t.header.number)
	return len(start) > 0 && start[0].number == t.header.number
}

func every[T any](items []T, is func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !is(item) })
}
