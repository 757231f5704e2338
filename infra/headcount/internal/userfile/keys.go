package userfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"headcount/client"
	"headcount/shared/platform/name"
	"headcount/shared/platform/sheet"
)

// totalLabels is what spreadsheets call a row that sums the others.
var totalLabels = []string{"", "total", "totals", "grand total", "sum", "합계", "총계", "총합계", "gesamt", "summe"}

// label takes an exported row's key exactly. Elsewhere spaces around a key are padding, and a row may sum the others.
func (b *baseReader) label(r row, hasCreatedAt bool) (key string, isTotals bool) {
	key = r.cell(b.of[Key])
	if b.isExport && hasCreatedAt {
		return key, false
	}
	key = strings.TrimSpace(key)
	isLabel := slices.Contains(totalLabels, strings.ToLower(strings.TrimSuffix(key, ":")))
	return key, isLabel && !b.CountRows && (key == "" || !b.TotalIsKey)
}

var errNoKey = errors.New("the row has a count but no key")

// add keeps a row under its key, or adds it to the row that has that key.
func (b *baseReader) add(read Base) error {
	// A key such as 2.0 may be a version, which only the whole file can tell.
	mayBeMangled := (!b.isExport || read.CreatedAt == 0) && !strings.HasSuffix(read.Key, ".0")
	if err := checkID("key", read.Key); err != nil && mayBeMangled {
		return err
	}
	given := sheet.Unguard(read.Key)
	key, err := name.Key(given)
	if b.Paths {
		if b.postID == nil && postID.MatchString(given) {
			b.postID = &line{read.Line, given}
		}
		if key, err = name.Key(PageKey(given)); err != nil || placeholder.MatchString(given) {
			b.omitted.add("with no address that embed.js could count", read.Line, given)
			return nil
		}
	} else if err != nil {
		return err
	}
	earlier := b.counts.Find(key)
	if earlier == nil {
		// The key is part of its line, which would otherwise stay in memory with it.
		b.counts.insert(&Base{Base: read.Base, Key: strings.Clone(key), Line: read.Line, CreatedAt: read.CreatedAt})
		return nil
	}
	b.repeats++
	sum := client.Base{PC: earlier.PC + read.PC, Mobile: earlier.Mobile + read.Mobile, Other: earlier.Other + read.Other}
	switch {
	case !b.addsUp():
		return fmt.Errorf("key %.80q is on line %d too; pass --sum to add such rows up, or remove one", key, earlier.Line)
	// Only a whole row can be recognised as the counter that it would go into, and so be kept from counting twice.
	case b.isExport && (earlier.CreatedAt != 0 || read.CreatedAt != 0):
		return fmt.Errorf("key %.80q is on line %d too, and the rows of an export may hold visits that this group has "+
			"counted; remove such rows, and then the created_at column", key, earlier.Line)
	case max(sum.PC, sum.Mobile, sum.Other) > client.MaxBase:
		return fmt.Errorf("the sum for key %.80q %w", key, errTooLarge)
	}
	earlier.Base = sum
	return nil
}

// keyNotes says what was added up, and warns of counts that no page would show.
func (b *baseReader) keyNotes() {
	if b.repeats > 0 && !b.CountRows {
		b.notef("Added %s to an earlier row with the same key.", english.Plural(b.repeats, "row", ""))
	}
	if b.postID != nil {
		b.notef("Warning: %.80q on line %d is a post's id, which --paths turns into %q. If your pages have other "+
			"addresses, export those; if they count by id, leave --paths out.",
			b.postID.text, b.postID.number, PageKey(b.postID.text))
	}
	if b.Paths {
		return
	}
	uncounted := slices.DeleteFunc(slices.Clone(b.counts.Rows), func(row *Base) bool { return !isUncounted(row.Key) })
	if len(uncounted) > 0 {
		first := uncounted[0]
		b.notef("Warning: embed.js would never use %s, such as %.80q on line %d: it counts that page as %.80q. For "+
			"pages to show these counts, import with --paths.",
			english.Plural(len(uncounted), "key", ""), first.Key, first.Line, PageKey(first.Key))
	}
}
