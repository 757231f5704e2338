package userfile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"headcount/infra/headcount/internal/userfile"
	"headcount/infra/test/testbed"
)

func TestVotersComeFromAListOrAColumn(t *testing.T) {
	for _, c := range []struct{ form, file, column string }{
		{"a list", "김민수1\n@a\n", ""},
		{"a list from a spreadsheet", "\ufeff김민수1,\r\n,\r\n @a ,\r\n", ""},
		{"a list in UTF-16", utf16(unicode.LittleEndian, unicode.UseBOM, "김민수1\r\n@a"), ""},
		{"a list with a header", "Voter\n김민수1\n@a\n", ""},
		{"a table with a title", "Members\n\nName;Voter ID\nx;김민수1\ny;@a\n", ""},
		{"an export of ballots", "id,voter,email\n1,김민수1,x\n2,'@a,y\n", ""},
		{"a named column", "Members\nMember no\n김민수1\n@a\n", "member_no"},
	} {
		t.Run(c.form, func(t *testing.T) {
			voters, err := userfile.Voters(fileOf(c.file), c.column)
			testbed.Must(t, err)
			testbed.Equal(t, "voters", voters.Items, []string{"김민수1", "@a"})
		})
	}
}

func TestAListOfVotersThatCouldBeMisreadIsRefused(t *testing.T) {
	for _, c := range []struct{ form, file, column, want string }{
		{"a table with no known column", "name,member\nx,1\n", "", "line 1: no column is named as one of voters"},
		{"a header further down", "a\nemail\nb\n", "", `line 2: "email" could be a voter`},
		{"a missing column", "voter\na\n", "member", `no header has a column "member"`},
		{"two columns", "email,Email\na,b\n", "", "line 1: two columns"},
		{"an empty cell", "name,voter\nx,1\ny,\n", "", "line 3: voter is missing"},
		{"a footnote", "voter,name\n1,x\nAs of March\n", "", "line 3: the row has one cell"},
		{"a rounded id", "1\n1.23457E+11\n", "", `line 2: voter "1.23457E+11" is in scientific notation`},
		{"a long id", strings.Repeat("v", 257), "", "line 1: voter is 257 bytes long"},
		{"a name beside an address", "a@x.example\nBo B bo@x.example\n", "", "line 2: \"Bo B bo@x.example\" has an address"},
		{"a table with no header", "1,a@x.example\n2,b@x.example\n", "", "line 1: the line has a separator"},
		{"a header sorted into the rows", "A,a@x.example\nName,Email\nZ,z@x.example\n", "", "line 1: the line has"},
		{"a vCard", "BEGIN:VCARD\nEMAIL:a@x.example\nEND:VCARD\n", "", "export the contacts as CSV"},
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

func TestMemberListsGiveEachPersonOnceAndNameEveryOtherLine(t *testing.T) {
	const ann, bo = "Ann@tea.example", "bo@tea.example"
	both := ann + "\n" + bo + "\n"
	for _, c := range []struct{ form, file, note string }{
		{"a form sent twice", "Timestamp,Email Address\n1," + ann + "\n2,ann@TEA.example\n3," + bo, "another case"},
		{"a repeat", both + bo, "came earlier: line 3"},
		{"a Korean header", "이메일 주소\n" + both, "as the header: line 1"},
		{"a title above one column", "sep=,\nMembers\n\nEmail\n" + both, `line 2 ("Members")`},
		{"names", "Ann A <" + ann + ">\n\"B, Bo\" <" + bo + ">\n", ""},
		{"a mail's recipients", "A, Ann <" + ann + ">; '" + bo + "' <" + bo + ">;", ""},
		{"addresses on a line", ann + ", mailto:" + bo, ""},
		{"quoted cells", `"` + ann + "\"\n\"" + bo + `"`, ""},
		{"Google Contacts", "Name,E-mail 1 - Label,E-mail 1 - Value,E-mail 2 - Value\nA,Home," + ann + " ::: a@x.example,\n" +
			"A again,,a@x.example,\nB,," + bo + ",b@x.example\n", `is one voter: line 2 ("a@x.example")`},
		{"Outlook", "Name,Notes,E-mail Address,E-mail 2 Address\nA,\"one\ntwo\"," + ann +
			",\nC,,,\nD,,n/a,\nB,," + bo + ",\n",
			`2 lines with no address or id: line 4 ("C"), line 5`},
		{"a first cell of two lines", "Name,Email\n\"Ann\nLee\"," + ann + "\nB," + bo, ""},
		{"names above the header", "Cy\nName,Email\nA," + ann + "\nB," + bo, `above the header: line 1 ("Cy")`},
		{"two files joined", "email\n" + ann + "\nemail\n" + bo, "with the header again: line 3"},
	} {
		t.Run(c.form, func(t *testing.T) {
			list, err := userfile.Voters(fileOf(c.file), "")
			testbed.Must(t, err)
			testbed.Equal(t, "voters", list.Items, []string{ann, bo})
			testbed.Contains(t, strings.Join(list.Notes, "\n"), c.note)
		})
	}
}

func TestIDsThatAreNoAddressesStayExact(t *testing.T) {
	for file, want := range map[string][]string{
		"ann\nAnn\nbo\n":          {"ann", "Ann", "bo"},
		"Ann Lee\nBo Kim\n":       {"Ann Lee", "Bo Kim"},
		"u1\nsso:a@tea.example\n": {"u1", "sso:a@tea.example"},
		"user_id\nu1\nu2\n":       {"u1", "u2"},
		"auth0|1\nauth0|2\n":      {"auth0|1", "auth0|2"},
		"007\n7\n":                {"007", "7"},
	} {
		list, err := userfile.Voters(fileOf(file), "")
		testbed.Must(t, err)
		testbed.Equal(t, file, list.Items, want)
	}
}

func TestAnUnknownHeaderIsRefusedWithTheFlagThatReadsTheFile(t *testing.T) {
	for _, c := range []struct{ file, column string }{
		{"Osoite\na@x.example\nb@x.example\n", "Osoite"},
		{"OSOITE\na@x.example\nb@x.example\n", "OSOITE"},
		{"Zeit;Ihre Adresse?\n1;a@x.example\n2;b@x.example\n", "Ihre Adresse?"},
		{"ID,Email,Your address\n1,anonymous,a@x.example\n2,anonymous,b@x.example\n", "Your address"},
		{"Who,Role\na@x.example,Voter\nb@x.example,Guest\n", "Who"},
	} {
		_, err := userfile.Voters(fileOf(c.file), "")
		testbed.Contains(t, choicesOf(err), "[--column "+c.column+"]")
		list, err := userfile.Voters(fileOf(c.file), c.column)
		testbed.Must(t, err)
		testbed.Equal(t, c.file, list.Items, []string{"a@x.example", "b@x.example"})
	}
}

func TestACellOfTheDataNeverMakesItsRowTheHeader(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		separator := rapid.SampledFrom([]string{",", ";", "\t", "|"}).Draw(t, "separator")
		rows := rapid.SliceOfN(rapid.SampledFrom([]string{"Members", "", "Members" + separator + separator}), 0, 2).
			Draw(t, "title")
		rows = append(rows, strings.Join([]string{"Name", "Role", "Note"}, separator))
		cells := rapid.SampledFrom([]string{"Voter", "Email", "Name", "Observer", ""})
		var want []string
		for i := range rapid.IntRange(1, 5).Draw(t, "members") {
			want = append(want, fmt.Sprint("member-", i))
			rows = append(rows, strings.Join([]string{want[i], cells.Draw(t, "role"), cells.Draw(t, "note")}, separator))
			if rapid.Bool().Draw(t, "empty row") {
				rows = append(rows, "")
			}
		}
		file := strings.Join(rows, "\n")
		if list, err := userfile.Voters(fileOf(file), ""); err == nil {
			t.Fatalf("%q was read as %q", file, list.Items)
		}
		if list, err := userfile.Voters(fileOf(file), "Name"); !slices.Equal(list.Items, want) {
			t.Fatalf("with its column, %q was read as %q and %v", file, list.Items, err)
		}
	})
}
