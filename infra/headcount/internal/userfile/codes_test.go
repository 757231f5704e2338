package userfile_test

import (
	"fmt"
	"strings"
	"testing"

	"headcount/infra/headcount/internal/userfile"
	"headcount/infra/test/testbed"
)

func TestCodesAreKeptAsWrittenAndEveryOtherLineIsNamed(t *testing.T) {
	for _, c := range []struct{ form, file, column, note string }{
		{"a list", "007\nab-1\nAB-1\n", "", ""},
		{"a list from a spreadsheet", "\ufeff=\"007\",\r\n,\r\n\"ab-1\",\r\n AB-1\u00a0,\r\n", "", ""},
		{"a header", "Code\n007\nab-1\nAB-1", "", ""},
		{"a shop's header", "COUPON_CODES\n007\nab-1\nAB-1\n", "", `as the header: line 1 ("COUPON_CODES")`},
		{"a database's header", "id\n007\nab-1\nAB-1\n", "", `as the header: line 1 ("id")`},
		{"a Korean header", "쿠폰 번호\n007\nab-1\nAB-1\n", "", "as the header: line 1"},
		{"a table under a title", "Spring\nid;Discount code;Value\n1;007;5\n2;ab-1;5\n3;AB-1;5\n", "", `line 1 ("Spring")`},
		{"code beside coupon", "Coupon;Code\nx;007\nx;ab-1\nx;AB-1\n", "", ""},
		{"a title above one column", "Spring drop\ncode\n007\nab-1\nAB-1\n", "", `line 1 ("Spring drop")`},
		{"a named column", "Prize\n007\nab-1\nAB-1\n", "prize", ""},
		{"a repeat", "007\nab-1\n007\nAB-1\n", "", `came earlier: line 3 ("007")`},
		{"two files joined", "code\n007\ncode\nab-1\nAB-1\n", "", "with the header again: line 3"},
		{"an empty cell", "code,used\n007,no\n,no\nab-1,no\nAB-1,no\n", "", "with no code: line 3"},
		{"a comment", "# Batch 2\n007\nab-1\nAB-1\n", "", "of comment: line 1"},
	} {
		t.Run(c.form, func(t *testing.T) {
			list, err := userfile.Codes(fileOf(c.file), c.column)
			testbed.Must(t, err)
			testbed.Equal(t, "codes", list.Items, []string{"007", "ab-1", "AB-1"})
			testbed.Equal(t, "has notes", len(list.Notes) > 0, c.note != "")
			testbed.Contains(t, strings.Join(list.Notes, "\n"), c.note)
		})
	}
}

func TestAFirstCodeThatIsAWordStaysACode(t *testing.T) {
	for _, file := range []string{"WELCOME\nSAVE10", "FREECODE\nCODE1", "abc\nABC", "COUPON-1\nCOUPON-2", "Abcd\nEfgh"} {
		list, err := userfile.Codes(fileOf(file), "")
		testbed.Must(t, err)
		testbed.Equal(t, "codes", list.Items, strings.Fields(file))
	}
}

func TestAListOfCodesThatCouldBeMisreadIsRefused(t *testing.T) {
	for _, c := range []struct{ form, file, want string }{
		{"an unknown header", "Prize\nA1\nB2\n", `line 1: "Prize" could be a code, or a header`},
		{"the same, in lower case", "prize_id\nA1\nB2\n", "could be a code, or a header"},
		{"a title", "Spring drop 2027\nA1\nB2\n", "could be a code, or a header"},
		{"a header further down", "A1\ncode\nB2\n", `line 2: "code" could be a code`},
		{"a table with no header", "A1,10%\nB2,10%\n", "line 1: the line has a separator"},
		{"two columns", "promo code,gift code\nA1,B2\n", "two columns could hold the codes"},
		{"a rounded code", "123\n1.23457E+15\n", `line 2: code "1.23457E+15" is in scientific notation`},
		{"a long code", strings.Repeat("c", 128) + "\n" + strings.Repeat("c", 129), "line 2: code is 129 bytes long"},
		{"psql's table", " code\n------\n A1\n(1 row)\n", "export it as CSV"},
		{"only a header", "code\n", "names no code"},
	} {
		t.Run(c.form, func(t *testing.T) {
			_, err := userfile.Codes(fileOf(c.file), "")
			testbed.Contains(t, fmt.Sprint(err), c.want)
		})
	}
}
