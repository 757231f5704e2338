package userfile_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"headcount/client"
	"headcount/infra/headcount/internal/userfile"
	"headcount/infra/test/testbed"
)

const exportHeader = "key,total,pc,mobile,other,today,created_at,updated_at\n"

func fileOf(text string) userfile.File { return userfile.File{Reader: strings.NewReader(text)} }

func read(t *testing.T, file string, options userfile.Options) (userfile.Counts, map[string]client.Base) {
	t.Helper()
	counts, err := userfile.Bases(fileOf(file), options)
	testbed.Must(t, err)
	bases := map[string]client.Base{}
	for _, row := range counts.Rows {
		bases[row.Key] = row.Base
	}
	return counts, bases
}

func refusal(t *testing.T, file string, options userfile.Options) string {
	t.Helper()
	counts, err := userfile.Bases(fileOf(file), options)
	if err == nil || len(counts.Rows) > 0 {
		t.Fatalf("read %+v with error %v, and want only an error", counts, err)
	}
	return err.Error()
}

func utf16(order unicode.Endianness, bom unicode.BOMPolicy, text string) string {
	encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
	return encoded
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	for form, file := range map[string]string{
		"clean":                     "key,views\n/a,18815\n/글/é,7\n",
		"thousands commas":          "key,views\n/a,\"18,815\"\n/글/é,7\n",
		"thousands spaces":          "key;views\n/a;18\u202f815\n/글/é;7\n",
		"thousands apostrophes":     "key;views\n/a;18’815\n/글/é;7\n",
		"fractions of zero":         "key,views\n/a,\"18,815.00\"\n/글/é,7.0\n",
		"decimal commas":            "key;views\n/a;18.815,00\n/글/é;7,00\n",
		"title rows":                "Views, by \"page\n\nMarch 2027,\nkey,views\n/a,18815\n/글/é,7\n",
		"a separator hint":          "sep=;\nkey;views\n/a;18815\n/글/é;7\n",
		"empty rows":                "\n,\nkey,views\n\n/a,18815\n,\n  \n/글/é,7\n,,,\n",
		"semicolons":                "key;views\n/a;18,815\n/글/é;7\n",
		"tabs":                      "key\tviews\n/a\t18,815\n/글/é\t7\n",
		"pipes and padding":         "key   | views\n/a    | 18815\n/글/é |     7\n",
		"spaces after commas":       "\"key\", \"views\"\n\"/a\", \"18,815\"\n\"/글/é\", 7\n",
		"a BOM and CRLF":            "\ufeffkey,views\r\n/a,18815\r\n/글/é,7\r\n",
		"CR, and none at the end":   "key,views\r/a,18815\r/글/é,7",
		"UTF-16 LE":                 utf16(unicode.LittleEndian, unicode.UseBOM, "key\tviews\r\n/a\t18815\r\n/글/é\t7\r\n"),
		"UTF-16 BE":                 utf16(unicode.BigEndian, unicode.UseBOM, "key,views\n/a,18815\n/글/é,7\n"),
		"letter case":               "KEY,Views\n/a,18815\n/글/é,7\n",
		"other names, other order":  "Page Views,Page path\n18815,/a\n7,/글/é\n",
		"key beside id":             "id,key,views\n1,/a,18815\n2,/글/é,7\n",
		"an unnamed index":          ",key,views\n0,/a,18815\n1,/글/é,7\n",
		"a note of two lines":       "key,views,note\n/a,18815,\"one\n/b,2\"\n/글/é,7\n",
		"trailing separators":       "key,views,,\n/a,18815,,\n/글/é,7,,\n",
		"a totals row":              "key,views\n/a,18815\n/글/é,7\nTotal:,\"18,822\"\n",
		"a totals row first":        "key,views\n합계,18822\n/a,18815\n/글/é,7\n",
		"a totals row with no name": "key,views\n/a,18815\n/글/é,7\n,18822\n",
		"decomposed letters":        "key,views\n/a,18815\n/\u1100\u1173\u11af/e\u0301,7\n",
		"another system's times":    "slug,total,today,created_at\n/a,18815,3,2020-01-01 10:00\n/글/é,7,0,2020-01-02 10:00\n",
	} {
		t.Run(form, func(t *testing.T) {
			_, bases := read(t, file, userfile.Options{})
			testbed.Equal(t, "bases", bases, map[string]client.Base{"/a": {Other: 18815}, "/글/é": {Other: 7}})
		})
	}
}

func TestAFileThatCouldBeMisreadIsRefusedWithItsLineAndCause(t *testing.T) {
	for _, c := range []struct{ form, file, want string }{
		{"a point and three digits", "key,views\n/a,1\n/b,1.234\n",
			`line 3: "1.234" under "views" could hold a decimal point`},
		{"a decimal comma and three zeros", "key;views\n/b;18,000\n",
			`line 2: "18,000" under "views" could hold a decimal point`},
		{"scientific notation", "key,views\n/b,1.2E+05\n", `line 2: "1.2E+05" under "views" is in scientific notation`},
		{"a rounded key", "id,views\n1.23457E+11,5\n", `line 2: key "1.23457E+11" is in scientific notation`},
		{"a negative count", "key,views\n/b,-1\n", `line 2: "-1" under "views" is negative`},
		{"a fraction", "key,views\n/b,2.5\n", `line 2: "2.5" under "views" is not a whole number`},
		{"badly grouped digits", "key,views\n/b,\"1,23\"\n", `line 2: "1,23" under "views" is not a whole number`},
		{"a total just too large", "key,views\n/b,1000000000000001\n",
			"line 2: the total 1000000000000001 is over the limit"},
		{"a device just too large", "key,pc\n/b,1000000000000001\n",
			`line 2: "1000000000000001" under "pc" is over the limit`},
		{"more than 64 bits", "key,views\n/b,18446744073709551617\n", "is over the limit"},
		{"no count", "key,views\n/b,\n", "line 2: the row has no count"},
		{"no key", "key,views\n/a,1\n,5\n", "line 3: the row has a count but no key"},
		{"a short row", "key,pc,mobile\n/a,1\n", `line 2: the row ends before its "mobile"`},
		{"an unquoted 18,815", "key,views\n/a,18,815\n", "line 2: the row has more cells"},
		{"the same, into an empty column", "key,views,note\n/a,18,815,\n", "line 2: the row has more cells"},
		{"the same, into an unnamed column", "key,views,\n/a,18,815\n", "line 2: the row has more cells"},
		{"an open quote", "Title\nkey,views,note\n/a,1,\"oops\n/b,2,\n", "line 3: a quote is out of place"},
		{"one key in two spellings", "key,views\né,1\n\ne\u0301,2\n", `line 4: key "é" is on line 2 too`},
		{"a control character", "key,views\n/a\x1b[2J,1\n", "line 2: key holds a control character"},
		{"a long key", "key,views\n" + strings.Repeat("k", 513) + ",1\n", "line 2: key is 513 bytes long"},
		{"Latin-1", "key,views\n/a,1\n/caf\xe9,2\n", "line 3: this is not UTF-8"},
		{"Latin-1 after a BOM", "\ufeffkey,views\n/caf\xe9,2\n", "line 2: this is not UTF-8"},
		{"UTF-16 with no BOM", utf16(unicode.LittleEndian, unicode.IgnoreBOM, "key,views\n/a,1\n"),
			"line 1: this is not UTF-8"},
		{"a totals row that is no sum", "key,views\n/a,1\n/b,2\nTotal,4\n",
			`line 4: "Total" looks like a totals row, but has 4 where the other rows add up to 3`},
		{"devices above the total", "key,total,pc,mobile\n/a,5,3,3\n", "line 2: the total is 5, but the devices add up to 6"},
		{"an edited total", exportHeader + "/a,9,1,1,1,0,,\n", "line 2: the total is 9, but the devices add up to 3"},
		{"a reformatted export", exportHeader + "/a,1,1,0,0,0,3/2/2027 9:00,\n",
			`line 2: created_at "3/2/2027 9:00" is not as it was exported`},
		{"a header sorted into the rows", "/a,1\nkey,views\nzebra,2\n",
			"line 1: this row has counts but is above the header on line 2"},
		{"two columns of keys", "id,slug,views\n1,a,5\n", `line 1: both "id" and "slug" could be the key`},
		{"two columns of counts", "key,views,visits\na,5,3\n", `line 1: both "views" and "visits" could be the total`},
		{"no header", "/a,1\n/b,2\n", "line 1: no header"},
		{"only a header", "key,views\n", "line 1: no row follows"},
		{"nothing", "\ufeff\n", "the file is empty"},
	} {
		t.Run(c.form, func(t *testing.T) { testbed.Contains(t, refusal(t, c.file, userfile.Options{}), c.want) })
	}
}

func TestWhatATotalHasBeyondItsDevicesIsOther(t *testing.T) {
	_, bases := read(t, "key,total,Desktop views,mobile_count\n/a,10,3,4\n/b,,1,\n"+
		"/c,3000000000000000,1000000000000000,1000000000000000\n", userfile.Options{})
	testbed.Equal(t, "bases", bases, map[string]client.Base{
		"/a": {PC: 3, Mobile: 4, Other: 3}, "/b": {PC: 1},
		"/c": {PC: client.MaxBase, Mobile: client.MaxBase, Other: client.MaxBase},
	})
}

func TestWhatIsLeftOutIsReported(t *testing.T) {
	counts, _ := read(t, "key,pc,Tablet\n/a,1,5\nSum,1,5\n", userfile.Options{})
	testbed.Equal(t, "ignored columns", counts.IgnoredColumns, []string{"Tablet"})
	testbed.Equal(t, "totals line", counts.TotalsLine, 3)
}

func TestACounterMayBeNamedTotal(t *testing.T) {
	want := map[string]client.Base{"/a": {Other: 1}, "total": {Other: 1}}
	_, bases := read(t, "key,views\n/a,1\ntotal,1\n", userfile.Options{TotalIsKey: true})
	testbed.Equal(t, "with the option", bases, want)

	counts, bases := read(t, exportHeader+"/a,1,0,0,1,0,2027-03-02T09:00:00Z,\n"+
		"total,1,0,0,1,0,2027-03-02T09:00:00Z,\nTotal,2,0,0,2,0,,\n", userfile.Options{})
	testbed.Equal(t, "in an export", bases, want)
	testbed.Equal(t, "the totals row added to it", counts.TotalsLine, 4)
}

func TestColumnsCanBeNamed(t *testing.T) {
	const file = "id,글 주소,views,hits\n1,/a,5,9\n"
	named := func(columns map[userfile.Role]string) userfile.Options { return userfile.Options{Columns: columns} }
	_, bases := read(t, file, named(map[userfile.Role]string{userfile.Key: "글 주소", userfile.Mobile: "Views"}))
	testbed.Equal(t, "bases", bases, map[string]client.Base{"/a": {Mobile: 5, Other: 4}})

	testbed.Contains(t, refusal(t, file, named(map[userfile.Role]string{userfile.Total: "hits", userfile.PC: "desk"})),
		`no column "desk"`)
	testbed.Contains(t, refusal(t, file, named(map[userfile.Role]string{userfile.Key: "id", userfile.Total: "id"})),
		`names "id" twice`)
	testbed.Contains(t, refusal(t, file, named(map[userfile.Role]string{"views": "hits"})), `not "views"`)
}

func TestEveryProblemIsFoundAndTheFirstTwentyAreShown(t *testing.T) {
	file := "key,views\n"
	for i := range 25 {
		file += fmt.Sprintf("/good/%d,1\n/bad/%d,x\n", i, i)
	}
	_, err := userfile.Bases(fileOf(file), userfile.Options{})
	problems, _ := errors.AsType[userfile.Problems](err)
	testbed.Equal(t, "problems", len(problems), 25)
	testbed.Contains(t, problems.Error(), "line 3: ",
		"line 41: \"x\" under \"views\" is not a whole number\nand 5 more problems")
}

// endless repeats a text for ever, and counts the bytes that it gives.
type endless struct {
	text  string
	given int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.text[(e.given+i)%len(e.text)]
	}
	e.given += len(p)
	return len(p), nil
}

func TestAnEndlessFileIsRefusedEarly(t *testing.T) {
	for _, c := range []struct{ start, repeated, want string }{
		{"key,views\n", "x", "line 2: the line is over 4 MiB"},
		{"", "x", "line 1: the line is over 4 MiB"},
		{"key,views\n", "/a,1\n", "and thousands more problems"},
		{"key,views\n/a,\"", strings.Repeat("x", 99) + "\n", "line 2: a quote is out of place or never closed"},
		{"", strings.Repeat("x", 1<<20) + "\n", "no header"},
	} {
		rest := &endless{text: c.repeated}
		_, err := userfile.Bases(userfile.File{Reader: io.MultiReader(strings.NewReader(c.start), rest)}, userfile.Options{})
		testbed.Contains(t, fmt.Sprint(err), c.want)
		if rest.given > 6<<20 {
			t.Errorf("%q was refused only after %d bytes", c.want, rest.given)
		}
	}
}
