package userfile_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"headcount/infra/headcount/internal/userfile"
	"headcount/infra/test/testbed"
)

func TestVotersComeFromAListOrAColumn(t *testing.T) {
	for _, c := range []struct{ form, file, column string }{
		{"a list", "김민수\n@a\n", ""},
		{"a list from a spreadsheet", "\ufeff김민수,\r\n,\r\n @a ,\r\n", ""},
		{"a list in UTF-16", utf16(unicode.LittleEndian, unicode.UseBOM, "김민수\r\n@a"), ""},
		{"a list with a header", "Voter\n김민수\n@a\n", ""},
		{"a table with a title", "Members\n\nName;E-mail\nx;김민수\ny;@a\n", ""},
		{"an export of ballots", "id,voter,email\n1,김민수,x\n2,'@a,y\n", ""},
		{"a named column", "Members\nMember no\n김민수\n@a\n", "member_no"},
	} {
		t.Run(c.form, func(t *testing.T) {
			voters, err := userfile.Voters(fileOf(c.file), c.column)
			testbed.Must(t, err)
			testbed.Equal(t, "voters", voters.Items, []string{"김민수", "@a"})
		})
	}
}

func TestAListOfVotersThatCouldBeMisreadIsRefused(t *testing.T) {
	for _, c := range []struct{ form, file, column, want string }{
		{"a table with no known column", "name,member\nx,1\n", "", "line 1: the line has a separator"},
		{"a header further down", "a\nemail\nb\n", "", `line 2: "email" could be a voter`},
		{"a missing column", "voter\na\n", "member", `no header has a column "member"`},
		{"two columns", "email,Email\na,b\n", "", "line 1: two columns"},
		{"an empty cell", "name,voter\nx,1\ny,\n", "", "line 3: voter is missing"},
		{"a footnote", "voter,name\n1,x\nAs of March\n", "", "line 3: the row has one cell"},
		{"a rounded id", "1\n1.23457E+11\n", "", `line 2: voter "1.23457E+11" is in scientific notation`},
		{"a long id", strings.Repeat("v", 257), "", "line 1: voter is 257 bytes long"},
		{"only a header", "voter\n", "", "names no voter"},
	} {
		t.Run(c.form, func(t *testing.T) {
			_, err := userfile.Voters(fileOf(c.file), c.column)
			testbed.Contains(t, fmt.Sprint(err), c.want)
		})
	}
}

func TestJSONMayHaveABOMAndItsErrorsNameTheirLine(t *testing.T) {
	value, err := userfile.JSON(fileOf("\ufeff{\"a\": 1}\r\n"))
	testbed.Must(t, err)
	testbed.Equal(t, "value", string(value), `{"a": 1}`)
	_, err = userfile.JSON(fileOf("{\n\"a\": 1,\n}\n"))
	testbed.Contains(t, fmt.Sprint(err), "line 3: this is not JSON")
}
