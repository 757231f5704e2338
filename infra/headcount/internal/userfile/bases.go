package userfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"headcount/client"
)

// maxSum is where the sum of a file's rows stops growing. It is far above any totals row, and cannot overflow.
const maxSum = 1 << 62

// Options settles what a file of counts leaves open.
type Options struct {
	// Columns names columns whose names are not usual ones.
	Columns map[Role]string
	// TotalIsKey reads a row named like a totals row as a counter.
	TotalIsKey bool
	// Paths turns each key into its PageKey, and adds up the rows that then meet.
	Paths bool
	// Sum adds up the rows that have one key.
	Sum bool
	// CountRows takes each row as one visit.
	CountRows bool
}

func (o Options) addsUp() bool { return o.Sum || o.Paths || o.CountRows }

// Bases reads a file of counts.
func Bases(file File, options Options) (Counts, error) {
	for role := range options.Columns {
		if !slices.Contains(roles, role) {
			return Counts{}, fmt.Errorf("--column takes key, total, pc, mobile or other before its =, and not %q", role)
		}
		if options.CountRows && role != Key {
			return Counts{}, fmt.Errorf("--count-rows reads no counts; leave it out, or else --column %s", role)
		}
	}
	return parse(file, func(l *lines) (Counts, error) {
		t := options.findHeader(l)
		if t == nil {
			return Counts{}, options.noHeader(l)
		}
		t.begin()
		columns, err := options.layout(t)
		if err != nil {
			return Counts{}, err
		}
		b := baseReader{table: t, layout: columns, Options: options, isGoogle: slices.ContainsFunc(t.above, isComment)}
		b.counts = Counts{IgnoredColumns: columns.ignored, index: map[uint32]int32{}}
		return b.read()
	})
}

type baseReader struct {
	*table
	layout
	Options
	// isGoogle is true of a file with comments above its header. Google Analytics puts several tables in one file, and
	// its totals include the pages that a report was too short to list.
	isGoogle bool

	counts   Counts
	problems Problems
	omitted  omissions
	// totals is the rows that seem to sum the others, and sum is what the others add up to.
	totals []Base
	sum    int64
	// repeats is the rows whose key an earlier row has.
	repeats int
	// postID is the first key that --paths was given and that is a post's id, not its address.
	postID *line
}

func (b *baseReader) read() (Counts, error) {
	b.readAbove()
	afterComment := false
	for r := range b.rows(slices.Collect(maps.Values(b.of))...) {
		r.afterGap = r.afterGap || afterComment
		afterComment = b.isGoogle && isComment(r) && !slices.ContainsFunc(r.cells, isCount)
		if afterComment {
			continue
		}
		if r.fault == causeDrawn {
			return Counts{}, problemAt(r.number, causeDrawn)
		}
		if b.startsAnotherTable(r) {
			b.skipRest(r)
			break
		}
		b.readRow(r)
		if len(b.counts.Rows) > maxItems {
			return Counts{}, problemAt(r.number, "the file has over %d rows with different keys; split it", maxItems)
		}
		if b.problems.full() {
			break
		}
	}
	// With a row unread, the sum is unknown.
	if len(b.problems) == 0 {
		b.checkTotals()
	}
	if len(b.problems) == 0 && len(b.counts.Rows) == 0 && !b.isExport {
		cause := append([]string{"no row follows the header, or none that counts a page"}, b.omitted.notes()...)
		b.problems.addf(b.header.number, "%s", strings.Join(cause, "\n"))
	}
	// A spreadsheet adds .0 to a whole column.
	isText := func(row *Base) bool { return checkID("key", row.Key) == nil }
	if rows := b.counts.Rows; len(rows) > 0 && !b.isExport && !slices.ContainsFunc(rows, isText) {
		b.problems.addf(rows[0].Line, "%v", checkID("key", rows[0].Key))
	}
	if err := b.problems.orNil(); err != nil {
		if b.repeats > 0 && !b.addsUp() {
			return Counts{}, Doubt{b.problems, [][]string{{"--sum"}}}
		}
		return Counts{}, err
	}
	b.keyNotes()
	b.counts.Notes = append(b.omitted.notes(), b.counts.Notes...)
	return b.counts, nil
}

func (b *baseReader) readAbove() {
	for _, r := range b.above {
		_, err := b.base(r)
		switch hasCounts := err == nil && !b.CountRows && filled(r.cell(b.of[Key])); {
		case isComment(r):
		// Sorting a sheet can move its header down among the rows.
		case hasCounts && !b.isGoogle:
			b.problems.addf(r.number, "this row has counts but is above the header on line %d; move or remove it",
				b.header.number)
		default:
			b.omitted.add("above the header", r.number, r.text)
		}
	}
}

// startsAnotherTable is true of a row of names after an empty row or a comment, in a report of Google's.
func (b *baseReader) startsAnotherTable(r row) bool {
	return b.isGoogle && r.afterGap && len(r.cells) > 1 && !b.CountRows && !slices.ContainsFunc(r.cells, isCount) &&
		!strings.HasPrefix(r.cell(b.of[Key]), "/")
}

// skipRest leaves out the file from a row on.
func (b *baseReader) skipRest(from row) {
	last := from.line
	for next, ok := b.lines.next(); ok; next, ok = b.lines.next() {
		if filled(next.text) {
			last = next
		}
	}
	b.notef("Left out another table, from line %d (%.50q) to line %d.", from.number, from.text, last.number)
}

func (b *baseReader) notef(format string, args ...any) {
	b.counts.Notes = append(b.counts.Notes, fmt.Sprintf(format, args...))
}

func (b *baseReader) readRow(r row) {
	// An exploration in Google Analytics 4 labels its totals row in a cell beyond the header.
	if b.isGoogle && len(r.cells) == len(b.header.cells)+1 && !filled(r.cell(b.of[Key])) {
		r.fault = ""
	}
	if r.fault != "" {
		b.problems.addf(r.number, "%s", r.fault)
		return
	}
	if reason := b.whyNotCounts(r); reason != "" {
		b.omitted.add(reason, r.number, r.cell(b.of[Key]))
		return
	}
	read := Base{Line: r.number}
	var baseErr, keyErr, createdErr error
	var isTotals bool
	read.Base, baseErr = b.base(r)
	read.CreatedAt, createdErr = b.created(r)
	read.Key, isTotals = b.label(r, read.CreatedAt != 0)
	switch {
	case !isTotals:
		b.sum = min(b.sum+read.Total(), maxSum)
		keyErr = b.add(read)
	case baseErr == nil && len(b.totals) < maxProblems:
		read.Key = strings.Clone(read.Key)
		b.totals = append(b.totals, read)
	case baseErr == nil:
		keyErr = errNoKey
	}
	for _, err := range []error{keyErr, baseErr, createdErr} {
		if err != nil {
			b.problems.addf(r.number, "%v", err)
		}
	}
}

// whyNotCounts gives the reason to leave a row out, if there is one.
func (b *baseReader) whyNotCounts(r row) string {
	if b.repeatsHeader(r) {
		return "with the header again"
	}
	for column := 0; len(b.filters) > 0 && column < len(r.cells); column++ {
		if f, ok := b.filters[column]; ok && !f.keeps(r.cells[column]) {
			return f.reason
		}
	}
	if total := r.cell(b.of[Total]); total == "NULL" || total == `\N` {
		return "whose count is NULL"
	}
	if b.CountRows && !filled(r.cell(b.of[Key])) {
		return "with no key"
	}
	return ""
}

// created is what tells an exported counter from a namesake. Another system's times need not be readable.
func (b *baseReader) created(r row) (int64, error) {
	cell := strings.TrimSpace(r.cell(b.createdAt))
	if cell == "" {
		return 0, nil
	}
	if created, err := time.Parse(time.RFC3339, cell); err == nil {
		return created.UnixMicro(), nil
	}
	if b.isExport {
		return 0, fmt.Errorf("created_at %.40q is not as it was exported; export again, or remove the column if this "+
			"group never counted these visits", cell)
	}
	return 0, nil
}

// base puts what the total has beyond pc and mobile under other.
func (b *baseReader) base(r row) (client.Base, error) {
	if b.CountRows {
		return client.Base{Other: 1}, nil
	}
	given := make(map[Role]int64, 4)
	for _, role := range countRoles {
		column, limit := b.of[role], int64(client.MaxBase)
		if column >= len(r.cells) {
			return client.Base{}, fmt.Errorf("the row ends before its %.40q; separate its cells with %q, as in the header",
				b.header.cell(column), b.separator[0])
		}
		if !filled(r.cell(column)) {
			continue
		}
		if role == Total {
			limit *= 3
		}
		count, err := parseCount(r.cell(column), limit, b.separator == ";")
		if err != nil {
			return client.Base{}, fmt.Errorf("%.40q under %.40q %w", r.cell(column), b.header.cell(column), err)
		}
		given[role] = count
	}
	base := client.Base{PC: given[PC], Mobile: given[Mobile], Other: given[Other]}
	total, hasTotal := given[Total]
	_, hasOther := given[Other]
	switch sum := base.PC + base.Mobile + base.Other; {
	case len(given) == 0:
		return base, errors.New("the row has no count; write 0, or remove the row")
	case hasTotal && (total < sum || hasOther && total > sum):
		return base, fmt.Errorf("the total is %d, but the devices add up to %d; correct one, or empty the total", total, sum)
	case hasTotal:
		base.Other += total - sum
	}
	if base.Other > client.MaxBase {
		return base, fmt.Errorf("the total %d %w", total, errTooLarge)
	}
	return base, nil
}

// checkTotals lets a totals row be left out only if it is the sum of the others, or is Google's.
func (b *baseReader) checkTotals() {
	for _, row := range b.totals {
		switch first := b.counts.TotalsLine == 0; {
		case first && row.Total() == b.sum:
			b.counts.TotalsLine = row.Line
		case first && row.Total() > b.sum && b.isGoogle:
			b.counts.TotalsLine = row.Line
			b.notef("Warning: the totals row on line %d has %s views, and the pages only %s. The report may list only "+
				"its first rows; show them all, and export it again.", row.Line, humanize.Comma(row.Total()), humanize.Comma(b.sum))
		case row.Key == "" && b.isGoogle:
			b.omitted.add("with no key", row.Line, "")
		case row.Key == "":
			b.problems.addf(row.Line, "%v", errNoKey)
		default:
			b.problems.addf(row.Line, "%q looks like a totals row, but has %d where the other rows add up to %d; "+
				"remove it, or pass --total-is-key if it is a counter", row.Key, row.Total(), b.sum)
		}
	}
}
