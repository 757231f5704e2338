package userfile

import (
	"slices"
	"strings"
)

// Role is what a column of counts holds.
type Role string

// The roles. A file needs Key, and at least one of the others.
const (
	Key    Role = "key"
	Total  Role = "total"
	PC     Role = "pc"
	Mobile Role = "mobile"
	Other  Role = "other"
)

const (
	// headerWithin leaves room for a report that starts with other tables, of a row a day.
	headerWithin = 5000
	// maxChoices bounds the commands that a refusal offers.
	maxChoices = 6
)

var (
	roles      = []Role{Key, Total, PC, Mobile, Other}
	countRoles = roles[1:]
)

// candidates finds a role's columns by the name that the user gave, or else by the role's own name, a usual one, or a
// product's, in that order. A column that the user gave to one role has no other.
func (o Options) candidates(header names, role Role) []int {
	if given, ok := o.Columns[role]; ok {
		return header.find(plain(given))
	}
	if o.CountRows && role != Key {
		return nil
	}
	free := slices.Clone(header)
	for _, given := range o.Columns {
		for _, i := range header.find(plain(given)) {
			free[i] = ""
		}
	}
	if own := free.find(string(role)); own != nil {
		return own
	}
	report := reportOf(header)
	known := free.find(map[Role]string{Key: report.key, Total: report.total}[role])
	if address := free.find(report.address); role == Key && o.Paths && address != nil {
		known = address
	}
	found := free.find(usualNames[role]...)
	// Beside columns of devices, a product's name for some other count must not become the total.
	if found == nil && role == Total && hasDevices(free) {
		return nil
	}
	if found == nil {
		found = free.find(productNames[role]...)
	}
	if known != nil && (found == nil || slices.Contains(found, known[0])) {
		return known
	}
	return found
}

func hasDevices(header names) bool {
	return header.find(slices.Concat(usualNames[PC], usualNames[Mobile], usualNames[Other])...) != nil
}

func (o Options) hasCounts(header names) bool {
	return slices.ContainsFunc(countRoles, func(role Role) bool { return o.candidates(header, role) != nil })
}

// findHeader may pass over rows as wide as the table, since a report can start with other tables. But it never takes a
// row that could be data of the first one: a row with a count, or any row of a log.
func (o Options) findHeader(l *lines) *table {
	first := wideTable(l)
	return findTable(l, headerWithin, func(t *table) bool {
		if o.candidates(t.names, Key) == nil || !o.CountRows && !o.hasCounts(t.names) {
			return false
		}
		couldBeData := o.CountRows || slices.ContainsFunc(t.header.cells, isCount)
		return !couldBeData || first == nil || t.header.number == first.header.number
	})
}

// layout is where a file keeps what. A column that it lacks is -1.
type layout struct {
	of        map[Role]int
	createdAt int
	// isExport is true of a header that `counters export` wrote.
	isExport bool
	// filters has the report's filters, by column.
	filters map[int]filter
	ignored []string
}

func (o Options) layout(t *table) (layout, error) {
	l := layout{of: map[Role]int{}, createdAt: -1, ignored: []string{}}
	var doubt Doubt
	header, used := t.header, map[int]bool{}
	for _, role := range roles {
		l.of[role] = -1
		given, isGiven := o.Columns[role]
		found := o.candidates(t.names, role)
		switch {
		case len(found) > 1:
			doubt.addf(header.number, "both %.40q and %.40q could be the %s; remove one, or choose with --column %[3]s=NAME",
				header.cells[found[0]], header.cells[found[1]], role)
			if !isGiven {
				doubt.Choices = combine(doubt.Choices, role, t, found)
			}
		case len(found) == 1 && used[found[0]]:
			doubt.addf(header.number, "--column names %.40q twice", given)
		case len(found) == 1:
			l.of[role], used[found[0]] = found[0], true
		case isGiven:
			doubt.addf(header.number, "the header has no column %.40q", given)
		}
	}
	if doubt.Problems != nil {
		return l, doubt
	}
	l.filters = o.findFilters(t)
	for i := range l.filters {
		used[i] = true
	}
	if created := t.names.find("createdat"); created != nil && !o.CountRows {
		l.createdAt = created[0]
	}
	l.isExport = t.names.hasAll("key", "other", "today", "createdat")
	if l.isExport {
		for _, i := range t.names.find("createdat", "updatedat", "today") {
			used[i] = true
		}
	}
	for i, cell := range header.cells {
		if !used[i] && filled(cell) {
			l.ignored = append(l.ignored, strings.TrimSpace(cell))
		}
	}
	return l, nil
}

// findFilters finds the columns that a report is filtered by. Whoever names the columns means to read it their own way.
func (o Options) findFilters(t *table) map[int]filter {
	report, found := reportOf(t.names), map[int]filter{}
	if report.isLog && !o.CountRows || !report.isLog && len(o.Columns) > 0 {
		return found
	}
	for _, f := range report.filters {
		for _, i := range t.names.find(f.column) {
			found[i] = f
		}
	}
	return found
}

// combine extends each choice of flags with each column that could have a role.
func combine(choices [][]string, role Role, t *table, columns []int) [][]string {
	if choices == nil {
		choices = [][]string{nil}
	}
	var combined [][]string
	for _, flags := range choices {
		for _, column := range columns[:min(len(columns), maxChoices)] {
			flag := []string{"--column", string(role) + "=" + strings.TrimSpace(t.header.cell(column))}
			combined = append(combined, slices.Concat(flags, flag))
		}
	}
	return combined[:min(len(combined), maxChoices)]
}

// noHeader explains a file in which no line names both keys and counts. If it is a table all the same, its first row
// shows which columns could be meant.
func (o Options) noHeader(l *lines) error {
	start := l.sample(sampleLines)
	if i := slices.IndexFunc(start, func(next line) bool { return isDrawn(next.text) }); i >= 0 {
		return problemAt(start[i].number, causeDrawn)
	}
	t := wideTable(l)
	if t == nil || len(t.sample()) == 0 || len(t.names.named()) < 2 || slices.ContainsFunc(t.header.cells, isCount) {
		first := append(start, line{number: 1})[0]
		return problemAt(first.number, "no header from here on has a column of keys and one of counts (the file starts "+
			"%.60q); start the file with key,total or name its columns with --column key=NAME --column total=NAME", first.text)
	}
	for _, role := range roles {
		if given, ok := o.Columns[role]; ok && t.names.find(plain(given)) == nil {
			return problemAt(t.header.number, "the header has no column %.40q; it is %.200q", given, t.header.text)
		}
	}
	if reportOf(t.names).isLog {
		return Doubt{problemAt(t.header.number, "this is a log, with a row for each hit and no counts"),
			[][]string{{"--count-rows"}}}
	}
	return Doubt{problemAt(t.header.number, "no header has a known column of keys and one of counts (this one is "+
		"%.200q); name them with --column key=NAME --column total=NAME, or pass --count-rows if each row is one visit",
		t.header.text), o.offerColumns(t)}
}

// offerColumns offers each column of text as the keys, and each of numbers as the counts, where no name says which.
func (o Options) offerColumns(t *table) [][]string {
	first, choices := t.sample()[0], [][]string{nil}
	isText := func(column int) bool { return !isCount(first.cell(column)) }
	counts, keys := slices.DeleteFunc(t.names.named(), isText), o.candidates(t.names, Key)
	if len(keys) != 1 {
		if keys = slices.DeleteFunc(t.names.named(), func(column int) bool { return !isText(column) }); len(keys) == 0 {
			keys = counts[:1:1]
		}
		choices = combine(choices, Key, t, keys)
	}
	if o.CountRows || o.hasCounts(t.names) {
		return choices
	}
	counts = slices.DeleteFunc(slices.Clone(counts), func(column int) bool { return slices.Contains(keys, column) })
	if len(counts) > 0 {
		return combine(choices, Total, t, counts)
	}
	for i := range choices {
		choices[i] = append(choices[i], "--count-rows")
	}
	return choices
}
