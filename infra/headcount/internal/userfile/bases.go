package userfile

import (
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strings"
	"time"

	"headcount/shared/counter"
	"headcount/shared/platform/name"
	"headcount/shared/platform/sheet"
)

// totalLabels is what spreadsheets call a row that sums the others.
var totalLabels = []string{"", "total", "totals", "grand total", "sum", "합계", "총계", "총합계", "gesamt", "summe"}

// Options settles what a file of counts leaves open.
type Options struct {
	// Columns names columns whose names are not usual ones.
	Columns map[Role]string
	// TotalIsKey reads a row named like a totals row as a counter.
	TotalIsKey bool
}

// Counts is a file of counts.
type Counts struct {
	Rows []Base
	// IgnoredColumns and TotalsLine (0 if none) are what was left out.
	IgnoredColumns []string
	TotalsLine     int
}

// Base is one row of a file of counts.
type Base struct {
	counter.Base
	Key  string
	Line int
	// CreatedAt is zero unless the row has it as an export does.
	CreatedAt time.Time
}

// Total is the visits from all devices.
func (b Base) Total() int64 { return b.PC + b.Mobile + b.Other }

// Bases reads a file of counts.
func Bases(file io.Reader, options Options) (Counts, error) {
	for role := range options.Columns {
		if !slices.Contains(roles, role) {
			return Counts{}, fmt.Errorf("--column takes key, total, pc, mobile or other before its =, and not %q", role)
		}
	}
	text, err := readText(file)
	if err != nil {
		return Counts{}, err
	}
	t, found := findTable(text, options.isHeader)
	if !found {
		first, _, _ := strings.Cut(text, "\n")
		return Counts{}, Problems{{1, fmt.Sprintf("no header from here on has a column of keys and one of counts (the file starts %.60q); "+
			"start the file with key,total or name its columns with --column key=NAME --column total=NAME", first)}}
	}
	l, err := options.layout(t.header)
	if err != nil {
		return Counts{}, err
	}
	reader := baseReader{table: t, layout: l, options: options, lineOf: map[string]int{}}
	return reader.read()
}

type baseReader struct {
	*table
	layout
	options  Options
	problems Problems
	// lineOf is where each key was first seen.
	lineOf map[string]int
}

func (b *baseReader) read() (Counts, error) {
	for _, r := range b.above {
		// Sorting a sheet can move its header down among the rows.
		if _, err := b.base(r); err == nil && filled(r.cell(b.of[Key])) {
			b.problems.add(r.line, fmt.Sprintf("this row has counts but is above the header on line %d; move or remove it", b.header.line))
		}
	}
	counts := Counts{IgnoredColumns: b.ignored}
	var totals []Base
	for r := range b.rows(&b.problems) {
		base, baseErr := b.base(r)
		key, isTotals, keyErr := b.key(r)
		created, createdErr := b.created(r)
		for _, err := range []error{keyErr, baseErr, createdErr} {
			if err != nil {
				b.problems.add(r.line, err.Error())
			}
		}
		if read := (Base{Base: base, Key: key, Line: r.line, CreatedAt: created}); !isTotals {
			counts.Rows = append(counts.Rows, read)
		} else if baseErr == nil {
			totals = append(totals, read)
		}
	}
	// With a row unread, the sum is unknown.
	if len(b.problems) == 0 {
		counts.TotalsLine = b.checkTotals(totals, counts.Rows)
	}
	if len(b.problems) == 0 && len(counts.Rows) == 0 && !b.isExport {
		b.problems.add(b.header.line, "no row follows the header")
	}
	if err := b.problems.orNil(); err != nil {
		return Counts{}, err
	}
	return counts, nil
}

// key takes an exported row's key exactly. Elsewhere, spaces around a key are
// padding, and some keys are a spreadsheet's doing.
func (b *baseReader) key(r row) (key string, isTotals bool, err error) {
	key = r.cell(b.of[Key])
	if _, err := time.Parse(time.RFC3339, r.cell(b.createdAt)); err != nil || !b.isExport {
		key = strings.TrimSpace(key)
		if slices.Contains(totalLabels, strings.ToLower(strings.TrimSuffix(key, ":"))) && (key == "" || !b.options.TotalIsKey) {
			return key, true, nil
		}
		if scientific.MatchString(key) {
			return "", false, fmt.Errorf("key %q %w", key, errScientific)
		}
	}
	if key, err = name.Key(sheet.Unguard(key)); err != nil {
		return "", false, err
	}
	if first, seen := b.lineOf[key]; seen {
		return "", false, fmt.Errorf("key %.80q is on line %d too; add the two rows up, or remove one", key, first)
	}
	b.lineOf[key] = r.line
	return key, false, nil
}

// created is what tells an exported counter from a namesake. Another system's
// times need not be readable.
func (b *baseReader) created(r row) (time.Time, error) {
	cell := strings.TrimSpace(r.cell(b.createdAt))
	created, err := time.Parse(time.RFC3339, cell)
	if err != nil && cell != "" && b.isExport {
		return created, fmt.Errorf("created_at %.40q is not as it was exported; export again, or remove the column if this group never counted these visits", cell)
	}
	return created, nil
}

// base puts what the total has beyond pc and mobile under other.
func (b *baseReader) base(r row) (counter.Base, error) {
	given := map[Role]int64{}
	for _, role := range countRoles {
		cell, limit := r.cell(b.of[role]), int64(counter.MaxBase)
		if b.of[role] >= len(r.cells) {
			return counter.Base{}, fmt.Errorf("the row ends before its %.40q; check that %q parts its cells, as in the header", b.header.cell(b.of[role]), b.separator)
		}
		if !filled(cell) {
			continue
		}
		if role == Total {
			limit *= 3
		}
		count, err := parseCount(cell, limit, b.separator == ';')
		if err != nil {
			return counter.Base{}, fmt.Errorf("%.40q under %.40q %w", cell, b.header.cell(b.of[role]), err)
		}
		given[role] = count
	}
	base := counter.Base{PC: given[PC], Mobile: given[Mobile], Other: given[Other]}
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
	if base.Other > counter.MaxBase {
		return base, fmt.Errorf("the total %d %w", total, errTooLarge)
	}
	return base, nil
}

// checkTotals lets a totals row be left out only if it is the sum of the others.
func (b *baseReader) checkTotals(totals, rows []Base) (line int) {
	sum := new(big.Int)
	for _, base := range rows {
		sum.Add(sum, big.NewInt(base.Total()))
	}
	for _, base := range totals {
		switch {
		case sum.Cmp(big.NewInt(base.Total())) == 0 && line == 0:
			line = base.Line
		case base.Key == "":
			b.problems.add(base.Line, "the row has a count but no key")
		default:
			b.problems.add(base.Line, fmt.Sprintf("%q looks like a totals row, but has %d where the other rows add up to %d; remove it, or pass --total-is-key if it is a counter", base.Key, base.Total(), sum))
		}
	}
	return line
}
