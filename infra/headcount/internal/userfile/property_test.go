package userfile_test

import (
	"encoding/csv"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"headcount/client"
	"headcount/infra/headcount/internal/userfile"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/name"
)

func TestMain(m *testing.M) {
	testbed.SeedProperties(300)
	m.Run()
}

func TestEveryMixOfSpreadsheetHabitsReadsTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOfN(rapid.StringMatching(`/[a-c글é,;|"' ]{0,6}[a-c]`),
			rapid.Int64Range(0, client.MaxBase/8), 1, 8).Draw(t, "counts")
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "separator"), rapid.Bool().Draw(t, "CRLF")
		thousands := rapid.SampledFrom([]string{"", ",", " ", "\u00a0", "'"}).
			Filter(func(s string) bool { return s != "," || w.Comma != ';' }).Draw(t, "thousands")
		spell := func(n int64) string { return strings.ReplaceAll(humanize.Comma(n), ",", thousands) }

		rows := rapid.SliceOfN(rapid.SampledFrom([][]string{{"Views of March"}, {"", ""}, {"Site", "blog"}}), 0, 3).
			Draw(t, "title")
		rows = append(rows, []string{rapid.SampledFrom([]string{"key", "Path", "URL"}).Draw(t, "key"),
			rapid.SampledFrom([]string{"total", "Views", "PAGE_VIEWS"}).Draw(t, "count")})
		var sum int64
		for _, key := range slices.Sorted(maps.Keys(want)) {
			rows, sum = append(rows, []string{key, spell(want[key])}), sum+want[key]
			if rapid.Bool().Draw(t, "empty row") {
				rows = append(rows, []string{"", ""})
			}
		}
		if rapid.Bool().Draw(t, "totals") {
			rows = append(rows, []string{"Total", spell(sum)})
		}
		if err := w.WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		file := rapid.SampledFrom([]string{text.String(), "\ufeff" + text.String(),
			utf16(unicode.LittleEndian, unicode.UseBOM, text.String())}).Draw(t, "file")

		counts, err := userfile.Bases(fileOf(file), userfile.Options{})
		got := map[string]int64{}
		for _, row := range counts.Rows {
			got[row.Key] = row.Other
		}
		if err != nil || !maps.Equal(got, want) {
			t.Fatalf("got %v and %v, want %v", got, err, want)
		}
	})
}

func TestACountIsReadOnlyAsItsOwnDigits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringMatching(`-?[0-9]{1,4}([., ][0-9]{1,4}){0,3}(E\+0[0-9])?`).Draw(t, "cell")
		counts, err := userfile.Bases(fileOf("key\tviews\n/a\t"+cell), userfile.Options{})
		if err != nil {
			return
		}
		// All that may be dropped is separators, and a fraction of zeros.
		digits := strings.TrimLeft(strings.NewReplacer(",", "", ".", "", " ", "").Replace(cell), "0")
		dropped, ok := strings.CutPrefix(digits, strings.TrimLeft(strconv.FormatInt(counts.Rows[0].Other, 10), "0"))
		if !ok || strings.Trim(dropped, "0") != "" {
			t.Fatalf("%q was read as %d", cell, counts.Rows[0].Other)
		}
	})
}

func TestAnyFileIsRefusedOrGivesOnlyRowsThatTheAPITakes(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"key,views\n", "key;pc;total\n", "/a,", "é;1;", "1\n", "2\n", "Total,",
		",", ";", "\"", "\n", "\r", "\t", "'", "=", "\xff", "\ufeff", " ", "9999999999"})
	rapid.Check(t, func(t *rapid.T) {
		counts, err := userfile.Bases(fileOf(strings.Join(rapid.SliceOf(pieces).Draw(t, "file"), "")), userfile.Options{})
		if (err == nil) == (len(counts.Rows) == 0) {
			t.Fatalf("got %d rows and the error %v", len(counts.Rows), err)
		}
		for _, row := range counts.Rows {
			if key, err := name.Key(row.Key); err != nil || key != row.Key || min(row.PC, row.Mobile, row.Other) < 0 ||
				max(row.PC, row.Mobile, row.Other) > client.MaxBase {
				t.Fatalf("the API would refuse or change %+v", row)
			}
		}
	})
}
