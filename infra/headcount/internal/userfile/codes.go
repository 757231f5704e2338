package userfile

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"headcount/shared/platform/name"
)

const maxCodeBytes = 128

var (
	// codeColumn matches the plain names that shops and people give a column of codes.
	codeColumn = regexp.MustCompile(`^(?:coupon|voucher|promo|promotion|promotional|discount|gift|card|` +
		`redeem|redemption|unique|serial|license|gutschein|rabatt|쿠폰|할인|프로모션|상품권)*` +
		`(?:codes?|coupons?|vouchers?|gutschein|código|codigo|コード|코드|쿠폰)$|` +
		`^(?:coupon|voucher|serial|license|쿠폰|상품권)(?:number|no|key|번호)$`)
	// loneCodeHeader matches what else may head a file that has only codes.
	loneCodeHeader = regexp.MustCompile(`^(?:id|keys?|name|value|number|serial|pin|token|번호|column1)$`)
	// statusColumn matches the plain names of the columns that tell whether a code is still good.
	statusColumn = regexp.MustCompile(`status|state|used|uses|usage|redeemed|redemptions|claimed|assigned|issued|given|` +
		`receipt|^order|^(?:is)?(?:active|valid|enabled|disabled|expired|available|sent)$|eingelöst|상태|사용`)
)

// CodeOptions settles what a file of codes leaves open.
type CodeOptions struct {
	// Column names the codes' column. By default it is code, or else one with a name such as coupon code.
	Column string
	// Where holds COLUMN=VALUE. A row is kept if each column has one of its values, in any letter case.
	Where   []string
	AllRows bool
}

// Codes reads coupon codes from a bare list, or from a column of a table. Leading zeros and letter case stay.
func Codes(file File, options CodeOptions) (List, error) {
	list := newListReader("code", options.Column, loneCodeHeader, func(header names) []int {
		if own := header.find("code"); own != nil {
			return own
		}
		return header.matching(codeColumn.MatchString)
	})
	add := func(at line, cell string) {
		if code, err := name.Text("code", cell, maxCodeBytes); cell == "" {
			list.omitted.add("with no code", at.number, at.text)
		} else if err != nil {
			list.problems.addf(at.number, "%v", err)
		} else {
			list.keep(at, code, func(code string) string { return code })
		}
	}
	return parse(file, func(l *lines) (List, error) {
		t, column, err := list.findColumn(l)
		if err != nil {
			return List{}, err
		}
		if t == nil && len(options.Where) > 0 {
			return List{}, errors.New("--where needs a table, and this file is a list with no header")
		} else if t == nil {
			list.readLines(l, add)
			return list.result()
		}
		wanted, reason, err := options.onOffer(t, column)
		if err != nil {
			return List{}, err
		}
		list.readColumn(t, column, func(r row, cell string) {
			for column, values := range wanted {
				if !slices.Contains(values, folded(r.cell(column))) {
					list.omitted.add(reason, r.number, r.text)
					return
				}
			}
			add(r.line, cell)
		})
		return list.result()
	})
}

// onOffer gives the values, by column, of the rows to upload, and the reason to leave out any other. It refuses a table
// that tells of use or status, unless the user has said what to make of that.
func (o CodeOptions) onOffer(t *table, codes int) (wanted map[int][]string, reason string, err error) {
	wanted = map[int][]string{}
	for _, condition := range o.Where {
		name, value, ok := strings.Cut(condition, "=")
		found := t.names.find(plain(name))
		if !ok || len(found) != 1 {
			return nil, "", problemAt(t.header.number, "--where %q must be COLUMN=VALUE, with one column of the header %.200q",
				condition, t.header.text)
		}
		wanted[found[0]] = append(wanted[found[0]], folded(value))
	}
	telling := slices.DeleteFunc(t.names.matching(statusColumn.MatchString), func(i int) bool { return i == codes })
	if len(wanted) > 0 || o.AllRows || len(telling) == 0 {
		return wanted, "that --where does not match", nil
	}
	// This is what `polls codes list` writes.
	if len(telling) == 1 && t.names[telling[0]] == "receipt" {
		return map[int][]string{telling[0]: {""}}, "whose code has been given to a receipt", nil
	}
	status := append(t.names.find("status", "state"), telling...)[0]
	heading := strings.TrimSpace(t.header.cell(status))
	doubt := Doubt{Problems: problemAt(t.header.number, "the column %.40q may mark codes that are used up; say which "+
		"rows are on offer with --where COLUMN=VALUE, or pass --all-rows", heading)}
	offered := map[string]bool{}
	for _, r := range t.sample() {
		if value := strings.TrimSpace(r.cell(status)); !offered[folded(value)] && len(offered) < maxChoices-1 {
			offered[folded(value)], doubt.Choices = true, append(doubt.Choices, []string{"--where", heading + "=" + value})
		}
	}
	doubt.Choices = append(doubt.Choices, []string{"--all-rows"})
	return nil, "", doubt
}

func folded(cell string) string { return strings.ToLower(norm.NFC.String(strings.TrimSpace(cell))) }
