package userfile_test

import (
	"cmp"
	"errors"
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
		{"an empty cell", "code,note\n007,x\n,x\nab-1,x\nAB-1,x\n", "", "with no code: line 3"},
		{"a comment", "# Batch 2\n007\nab-1\nAB-1\n", "", "of comment: line 1"},
	} {
		t.Run(c.form, func(t *testing.T) {
			list, err := userfile.Codes(fileOf(c.file), userfile.CodeOptions{Column: c.column})
			testbed.Must(t, err)
			testbed.Equal(t, "codes", list.Items, []string{"007", "ab-1", "AB-1"})
			testbed.Equal(t, "has notes", len(list.Notes) > 0, c.note != "")
			testbed.Contains(t, strings.Join(list.Notes, "\n"), c.note)
		})
	}
}

func TestAFirstCodeThatIsAWordStaysACode(t *testing.T) {
	for _, file := range []string{"WELCOME\nSAVE10", "FREECODE\nCODE1", "abc\ndef", "COUPON-1\nCOUPON-2", "Abcd\nEfgh"} {
		list, err := userfile.Codes(fileOf(file), userfile.CodeOptions{})
		testbed.Must(t, err)
		testbed.Equal(t, "codes", list.Items, strings.Fields(file))
	}
}

func TestAListOfCodesThatCouldBeMisreadIsRefused(t *testing.T) {
	for _, c := range []struct{ form, file, want string }{
		{"an unknown header", "Prize\nA1\nB2\n", `line 1: "Prize" could be a code, or a header`},
		{"the same, in lower case", "prize_id\nA1\nB2\n", "could be a code, or a header"},
		{"a title", "Spring drop 2027\nA1\nB2\n", "could be a code, or a header"},
		{"a title of two lines", "Spring drop\nMarch 2027\nA1\nB2\n", `line 1: "Spring drop" could be a code`},
		{"a header above words", "Prize\nabcd\nefgh\n", `line 1: "Prize" could be a code`},
		{"a header further down", "A1\ncode\nB2\n", `line 2: "code" could be a code`},
		{"a table with no header", "A1,10%\nB2,10%\n", "line 1: no column is named as one of codes"},
		{"two columns", "promo code,gift code\nA1,B2\n", "two columns could hold the codes"},
		{"a rounded code", "123\n1.23457E+15\n", `line 2: code "1.23457E+15" is in scientific notation`},
		{"a long code", strings.Repeat("c", 128) + "\n" + strings.Repeat("c", 129), "line 2: code is 129 bytes long"},
		{"psql's table", " code\n------\n A1\n(1 row)\n", "export it as CSV"},
		{"a Markdown block", "```\nA1\n```\n", "line 1: this is a table drawn"},
		{"only a header", "code\n", "names no code"},
	} {
		t.Run(c.form, func(t *testing.T) {
			_, err := userfile.Codes(fileOf(c.file), userfile.CodeOptions{})
			testbed.Contains(t, fmt.Sprint(err), c.want)
		})
	}
}

func choicesOf(err error) string {
	doubt, _ := errors.AsType[userfile.Doubt](err)
	return fmt.Sprint(doubt.Choices)
}

func TestOnlyTheCodesThatAreOnOfferAreRead(t *testing.T) {
	type where = []string
	const (
		discounts = "Title,Kind,Uses,Status\nTEA-1,Code,0,Active\nTEA-2,Code,3,Expired\n"
		states    = "Code,State,Order\nTEA-1,unused,\nTEA-2,used,7\nTEA-3, Unused ,\n"
		ours      = "\ufeffcode,receipt\r\nTEA-1,ABC\r\nTEA-2,\r\n"
	)
	for _, c := range []struct {
		file    string
		options userfile.CodeOptions
		// codes is empty for a refusal, which has choices.
		codes, choices, says string
	}{
		{file: discounts, choices: "[[--column Title] [--column Kind] [--column Uses] [--column Status]]"},
		{file: discounts, options: userfile.CodeOptions{Column: "Code"}, says: `line 1: the header has no column "Code"`,
			choices: "[[--column Title] [--column Kind] [--column Uses] [--column Status]]"},
		{file: discounts, options: userfile.CodeOptions{Column: "Title"},
			choices: "[[--where Status=Active] [--where Status=Expired] [--all-rows]]"},
		{file: discounts, options: userfile.CodeOptions{Column: "Title", Where: where{"Status=Active"}}, codes: "TEA-1"},
		{file: states, says: `"State" may mark codes that are used up`,
			choices: "[[--where State=unused] [--where State=used] [--all-rows]]"},
		{file: states, options: userfile.CodeOptions{Where: where{"state=unused"}}, codes: "TEA-1 TEA-3", says: "line 3"},
		{file: states, options: userfile.CodeOptions{Where: where{"Order=", "Code=TEA-3"}}, codes: "TEA-3"},
		{file: states, options: userfile.CodeOptions{AllRows: true}, codes: "TEA-1 TEA-2 TEA-3"},
		{file: states, options: userfile.CodeOptions{Where: where{"State=new"}}, says: "3 lines that --where does not"},
		{file: states, options: userfile.CodeOptions{Where: where{"Stat=used"}}, says: `"Stat=used" must be`},
		{file: states, options: userfile.CodeOptions{Where: where{"State"}}, says: "must be COLUMN=VALUE"},
		{file: states, options: userfile.CodeOptions{Where: where{"Order=7", "Order="}}, codes: "TEA-1 TEA-2 TEA-3"},
		{file: "TEA-1\n", options: userfile.CodeOptions{Where: where{"State=new"}}, says: "--where needs a table"},
		{file: ours, codes: "TEA-2", says: "1 line whose code has been given to a receipt: line 2"},
		{file: "code,receipt,note\nTEA-1,ABC,a\nTEA-2,,b\n", codes: "TEA-2"},
		{file: ours, options: userfile.CodeOptions{AllRows: true}, codes: "TEA-1 TEA-2"},
	} {
		list, err := userfile.Codes(fileOf(c.file), c.options)
		what := fmt.Sprintf("%q with %+v", c.file, c.options)
		testbed.Equal(t, "the codes of "+what, strings.Join(list.Items, " "), c.codes)
		testbed.Equal(t, "the choices for "+what, choicesOf(err), cmp.Or(c.choices, "[]"))
		testbed.Contains(t, fmt.Sprint(list.Notes, err), c.says)
	}
}
