package userfile_test

import (
	"encoding/json"
	"strings"
	"testing"

	"headcount/client"
	"headcount/infra/headcount/internal/userfile"
	"headcount/shared/platform/name"
)

func FuzzBases(f *testing.F) {
	for flags, file := range []string{
		"Title\nkey;pc;total\n/a;1;\"18,815\"\nTotal;1;18815\n",
		googlePreamble + "Page,Pageviews\n/a/,1\nhttps://h.example/a?b,2\n,3\n\nDay Index,Pageviews\n",
		"id\ttitle\tviews\n1\tA 5\" cup\t2\n1\t\"x\ny\"\t3\n",
		exportHeader + "'=a,1,1,0,0,0,2027-03-02T09:00:00Z,\n",
		"2Path,Event,Bot\n/%EA%B8%80/../a,false,0\n",
		"where,reads\n/a,1\n",
	} {
		f.Add(file, uint8(flags))
	}
	f.Fuzz(func(t *testing.T, file string, flags uint8) {
		options := userfile.Options{Paths: flags&1 != 0, Sum: flags&2 != 0, CountRows: flags&4 != 0}
		counts, err := userfile.Bases(fileOf(file), options)
		if err != nil && len(counts.Rows) > 0 {
			t.Fatalf("got %d rows and the error %v", len(counts.Rows), err)
		}
		for _, row := range counts.Rows {
			if key, err := name.Key(row.Key); err != nil || key != row.Key || min(row.PC, row.Mobile, row.Other) < 0 ||
				max(row.PC, row.Mobile, row.Other) > client.MaxBase {
				t.Fatalf("the API would refuse or change %+v", row)
			}
			if counts.Find(row.Key) != row || options.Paths && !strings.HasPrefix(row.Key, "/") {
				t.Fatalf("%q comes twice, or is no path", row.Key)
			}
		}
	})
}

// fuzzList checks that a list is refused, or has only items that the API takes, and none twice.
func fuzzList(
	f *testing.F, read func(userfile.File, string) (userfile.List, error), maxBytes int,
	identity func(string) string,
) {
	f.Fuzz(func(t *testing.T, file string) {
		list, err := read(fileOf(file), "")
		if (err == nil) == (len(list.Items) == 0) {
			t.Fatalf("got %d items and the error %v", len(list.Items), err)
		}
		seen := map[string]bool{}
		for _, item := range list.Items {
			if stored, err := name.Text("item", item, maxBytes); err != nil || stored != item || seen[identity(item)] {
				t.Fatalf("%q comes twice, or the API would refuse or change it", item)
			}
			seen[identity(item)] = true
		}
	})
}

func FuzzVoters(f *testing.F) {
	f.Add("Members\nName;E-mail\nA;a@x.example ::: b@x.example\nB;\n")
	f.Add("Osoite\n\"A, B\" <a@x.example>; A@x.example\n")
	f.Add("voter\n'@a\n")
	fuzzList(f, userfile.Voters, 256, userfile.Person)
}

func FuzzCodes(f *testing.F) {
	f.Add("Spring\nid,Coupon code\n1,007\n2,\"a,b\"\n")
	f.Add("=\"007\",\n# x\nab\nAB\nab\n")
	read := func(file userfile.File, _ string) (userfile.List, error) {
		return userfile.Codes(file, userfile.CodeOptions{AllRows: true})
	}
	fuzzList(f, read, 128, func(code string) string { return code })
}

func FuzzJSON(f *testing.F) {
	f.Add("\ufeff{\"title\":\r\n\"T\",}")
	f.Fuzz(func(t *testing.T, file string) {
		if value, err := userfile.JSON(fileOf(file)); err == nil && !json.Valid(value) {
			t.Fatalf("%q is not JSON", value)
		}
	})
}
