package userfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"headcount/shared/platform/name"
)

const maxCodeBytes = 128

var (
	// codeColumn matches the plain names that shops and people give a column of codes.
	codeColumn = regexp.MustCompile(`^(?:coupon|voucher|promo|promotion|promotional|discount|gift|card|` +
		`redeem|redemption|unique|serial|license|gutschein|rabatt|쿠폰|할인|프로모션|상품권)*` +
		`(?:codes?|coupons?|vouchers?|gutschein|código|codigo|コード|코드|쿠폰)$|` +
		`^(?:coupon|voucher|serial|license|쿠폰|상품권)(?:number|no|key|번호)$`)
	// listHeaders is what else may head a file that has only codes.
	listHeaders = []string{"id", "key", "keys", "name", "value", "number", "serial", "pin", "token", "번호", "column1"}
	capitalised = regexp.MustCompile(`^\p{Lu}\p{Ll}{2,}$`)
)

// Codes reads coupon codes from a bare list, or from a column of a table. Unless it is named, the column is code, or
// else one with a name such as coupon code. Codes are text: leading zeros and letter case stay.
func Codes(file File, column string) (List, error) {
	list := &listReader{noun: "code", column: column, seen: map[string]string{}}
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
		var columns []int
		t, found := findTable(l, sampleLines, func(t *table) bool {
			columns = codeColumns(t, column)
			return columns != nil
		})
		switch start := l.sample(sampleLines); {
		case found:
			at, err := list.chooseColumn(t, columns, isTitleOfCodes)
			if err != nil {
				return List{}, err
			}
			list.readColumn(t, at, add)
		case column != "":
			return List{}, fmt.Errorf("no header has a column %q", column)
		case len(start) > 1 && isUnlikeCodes(start[0], start[1:]):
			return List{}, list.headerDoubt(start[0], "a header")
		default:
			list.readLines(l, func(at line, text string) {
				if !list.isTableRow(at, text) {
					add(at, text)
				}
			})
		}
		return list.result()
	})
}

func codeColumns(t *table, column string) []int {
	if column != "" {
		return t.names.find(plain(column))
	}
	// "Coupon;Code" is two columns, though its plain name is also that of one.
	if len(t.names) == 1 && strings.ContainsAny(t.header.cells[0], separators) {
		return nil
	}
	if own := t.names.find("code"); own != nil {
		return own
	}
	if len(t.names) == 1 && t.names.find(listHeaders...) != nil && isFirstLine(t) {
		return []int{0}
	}
	return t.names.matching(codeColumn.MatchString)
}

func isTitleOfCodes(text string) bool {
	return strings.ContainsAny(text, " "+separators) || capitalised.MatchString(text)
}

// isUnlikeCodes is true of a first line that is written like words, when no line after it is.
func isUnlikeCodes(first line, rest []line) bool {
	text := bare(first)
	if strings.ContainsAny(text, ",;\t") || isRemark(first) {
		return false
	}
	has := func(class func(rune) bool) func(line) bool {
		return func(l line) bool { return strings.ContainsFunc(bare(l), class) }
	}
	onlyFirst := func(is func(line) bool) bool { return is(first) && !slices.ContainsFunc(rest, is) }
	isWord := func(l line) bool { return capitalised.MatchString(bare(l)) }
	isForeign := func(r rune) bool { return r > unicode.MaxASCII }
	if has(unicode.IsDigit)(first) {
		return onlyFirst(has(unicode.IsSpace)) && has(unicode.IsLower)(first) && len(rest) > 1
	}
	return onlyFirst(has(unicode.IsSpace)) || onlyFirst(has(isForeign)) || onlyFirst(isWord) ||
		onlyFirst(has(unicode.IsLower)) && every(rest, has(unicode.IsDigit))
}
