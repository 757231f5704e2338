package userfile

import (
	"fmt"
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

var (
	roles      = []Role{Key, Total, PC, Mobile, Other}
	countRoles = roles[1:]
	countWords = []string{"views", "visits", "count", "hits", "pageviews", "viewcount"}
	// usualNames is what other systems call each column, spelt as plain does.
	usualNames = map[Role][]string{
		Key:    {"path", "page", "pagepath", "url", "slug", "id"},
		Total:  append(withCountWords("", "total"), "조회수"),
		PC:     withCountWords("pc", "desktop"),
		Mobile: withCountWords("mobile"),
		Other:  withCountWords("other"),
	}
)

func withCountWords(prefixes ...string) []string {
	names := slices.Clone(prefixes)
	for _, prefix := range prefixes {
		for _, word := range countWords {
			names = append(names, prefix+word)
		}
	}
	return names
}

// candidates finds a role's columns by the name that the user gave, or else by
// the role's own name, or else by a usual one. A column that the user gave to
// one role has no other.
func (o Options) candidates(header []string, role Role) []int {
	if given, ok := o.Columns[role]; ok {
		return columns(header, plain(given))
	}
	free := slices.Clone(header)
	for _, given := range o.Columns {
		for _, i := range columns(header, plain(given)) {
			free[i] = ""
		}
	}
	if own := columns(free, string(role)); own != nil {
		return own
	}
	return columns(free, usualNames[role]...)
}

func (o Options) isHeader(cells []string) bool {
	has := func(role Role) bool { return o.candidates(cells, role) != nil }
	return has(Key) && slices.ContainsFunc(countRoles, has)
}

// layout is where a file keeps what. A column that it lacks is -1.
type layout struct {
	of        map[Role]int
	createdAt int
	// isExport is true of a header that `counters export` wrote.
	isExport bool
	ignored  []string
}

func (o Options) layout(header row) (layout, error) {
	l := layout{of: map[Role]int{}, createdAt: -1, ignored: []string{}}
	var problems Problems
	used := map[int]bool{}
	for _, role := range roles {
		l.of[role] = -1
		given, isGiven := o.Columns[role]
		switch found := o.candidates(header.cells, role); {
		case len(found) > 1:
			problems.add(header.line, fmt.Sprintf("both %.40q and %.40q could be the %s; remove one, or choose with --column %[3]s=NAME", header.cells[found[0]], header.cells[found[1]], role))
		case len(found) == 1 && used[found[0]]:
			problems.add(header.line, fmt.Sprintf("--column names %.40q twice", given))
		case len(found) == 1:
			l.of[role], used[found[0]] = found[0], true
		case isGiven:
			problems.add(header.line, fmt.Sprintf("the header has no column %.40q", given))
		}
	}
	if created := columns(header.cells, "createdat"); created != nil {
		l.createdAt = created[0]
	}
	if l.isExport = len(columns(header.cells, "key", "other", "today", "createdat")) == 4; l.isExport {
		for _, i := range columns(header.cells, "createdat", "updatedat", "today") {
			used[i] = true
		}
	}
	for i, cell := range header.cells {
		if !used[i] && filled(cell) {
			l.ignored = append(l.ignored, strings.TrimSpace(cell))
		}
	}
	return l, problems.orNil()
}
