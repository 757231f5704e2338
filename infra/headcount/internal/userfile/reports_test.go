package userfile_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"headcount/client"
	"headcount/infra/headcount/internal/userfile"
	"headcount/infra/test/testbed"
)

const googlePreamble = "# ------\n# Pages\n# Property: \"Tea, mostly\n# ------\n# \n"

var (
	noFlags   = userfile.Options{}
	paths     = userfile.Options{Paths: true}
	countRows = userfile.Options{CountRows: true}
)

func totalsOf(counts userfile.Counts) map[string]int64 {
	totals := map[string]int64{}
	for _, row := range counts.Rows {
		totals[row.Key] = row.Total()
	}
	return totals
}

// Every file here has 3 views of / and 2 of /tea.
func TestEachProductsReportGivesItsPagesViewsAndNamesWhatIsLeftOut(t *testing.T) {
	for _, c := range []struct {
		source, file string
		options      userfile.Options
		notes        []string
	}{
		{"GA4", googlePreamble + "Page path and screen class,Views,Active users\n/,3,1\n/tea,2,1\n\n# End\n", noFlags, nil},
		{"GA4 in Korean", "# 계정: 차\n페이지 경로 및 화면 클래스,조회수,활성 사용자\n/,3,1\n/tea,2,1\n", noFlags, nil},
		{"GA4's exploration", googlePreamble + "Page path + query string,Views\n,6,Grand total\n/,3\n/tea?a,1\n/tea?b,1\n" +
			"(not set),1\n", paths, []string{`line 11 ("(not set)")`, "Added 1 row"}},
		{"GA4's overview", googlePreamble + "Nth day,Views\n" + strings.Repeat("0001,5\n", 365) + "\n# All Users\n" +
			"Page path and screen class,Views\n/,3\n/tea,2\n\n# Mobile\nPage path and screen class,Views\n/,1\n", noFlags,
			[]string{"366 lines above the header", "another table, from line 379", "to line 380"}},
		{"Universal Analytics", googlePreamble + "Page,Pageviews,Unique Pageviews\n/,3,1\n/tea,2,1\n,5,2\n\n" +
			"Day Index,Pageviews\n3/1/21,5\n,5\n", noFlags, []string{`another table, from line 11 ("Day Index,Pageviews")`}},
		{"the same, cut short", googlePreamble + "Page,Pageviews\n/,3\n/tea,2\n,\"1,005\"\n", noFlags,
			[]string{"has 1,005 views, and the pages only 5"}},
		{"Plausible's dashboard", "name,visitors,pageviews,bounce_rate\n/,1,3,50\n/tea,1,2,\n", noFlags, nil},
		{"Plausible's full export", "date,hostname,page,visits,visitors,pageviews\n2027-03-01,h,/,1,1,1\n" +
			"2027-03-01,h,/tea,1,1,2\n2027-03-02,h,/,1,1,2\n", userfile.Options{Sum: true}, []string{"Added 1 row"}},
		{"Matomo's API", utf16(unicode.LittleEndian, unicode.UseBOM, "label,nb_visits,nb_hits\n/,1,3\n/tea,1,2"),
			noFlags, nil},
		{"Matomo's screen", "Label,Unique Pageviews,Pageviews,Metadata: url\n/index,1,3,https://t.example/\n" +
			"shop,4,9,\ntea,1,2,https://t.example/tea/\n", paths, []string{"such as a folder's", "line 3"}},
		{"GoatCounter", "2Path,Title,Event,Bot,Screen size\n" + strings.Repeat("/,Home,false,0,\"1,2,3\"\n", 3) +
			"/tea,,false,0,\n/tea,,false,150,\nclick,,true,0,\n/tea,,false,0,\n", countRows,
			[]string{"1 line from bots: line 6", "1 line of events: line 7"}},
		{"Umami's table", "name,pageviews,visitors,visits,bounces\n/,3,1,1,0\n/tea,2,1,1,0\n", noFlags, nil},
		{"Umami's metrics", "x,y\n/,3\n/tea,2\n", noFlags, nil},
		{"Umami's events", "event_id,url_path,url_query,event_type,created_at\n" + strings.Repeat("e,/,,1,now\n", 3) +
			"e,/tea,a=1,1,now\ne,/tea,,2,now\ne,/tea,,1,now\n", countRows, []string{"1 line of events: line 6"}},
		{"a WordPress query", "post_title\tpermalink\tpost_views\n\"Tea\" for 2\" pots\thttps://t.example/tea/\t2\n" +
			"A 5\" cup\thttps://t.example/\t3\nDraft\thttps://t.example/new/\tNULL\n", paths, []string{"NULL: line 4"}},
		{"devices beside a product's name", "path,pc,meta_value\n/,3,a\n/tea,2,9\n", noFlags, nil},
		{"comments between rows", "# March\npath,views\n/,3\n# Posts\n/tea,2\n", noFlags, nil},
		{"monthly files joined", "path,views\n/,1\n/tea,2\n\n\ufeffpath,views\n/,2\n", userfile.Options{Sum: true},
			[]string{"with the header again: line 5"}},
		{"a quote that is not doubled", "path,title,views\n/,\"A 5\" cup, blue\",3\n/tea,\"Tea\" time,2\n", noFlags, nil},
	} {
		t.Run(c.source, func(t *testing.T) {
			counts, _ := read(t, c.file, c.options)
			testbed.Equal(t, "totals", totalsOf(counts), map[string]int64{"/": 3, "/tea": 2})
			testbed.Contains(t, strings.Join(counts.Notes, "\n"), c.notes...)
			if c.notes == nil && len(counts.Notes) > 0 {
				t.Errorf("a file with nothing left out got the notes %q", counts.Notes)
			}
		})
	}
}

func TestWordPressTablesGiveEachPostsViewsOnce(t *testing.T) {
	for source, file := range map[string]string{
		"post meta": "meta_id,post_id,meta_key,meta_value\n1,7,views,3\n" +
			"2,7,_wc_review_count,4\n3,8,views,2\n",
		"Post Views Counter": "id,type,period,count\n7,0,20270301,3\n7,3,2027,3\n7,4,total,3\n8,4,total,2\n",
		"Popular Posts":      "postid,day,last_viewed,pageviews\n7,a,b,3\n8,a,b,2\n",
	} {
		counts, _ := read(t, file, noFlags)
		testbed.Equal(t, source, totalsOf(counts), map[string]int64{"7": 3, "8": 2})
	}
}

func TestADoubtComesWithTheFlagsThatSettleIt(t *testing.T) {
	for file, want := range map[string]string{
		"path,views\n/a,1\n/a,2\n":         "[[--sum]]",
		"2Path,Event,Bot\n/a,false,0\n":    "[[--count-rows]]",
		"time,path\nnoon,/a\n":             "[[--count-rows]]",
		"when,where\nnoon,/a\n":            "[[--column key=when --count-rows] [--column key=where --count-rows]]",
		"id,slug,views\n1,a,5\n":           "[[--column key=id] [--column key=slug]]",
		"path;likes;reads\n/a;1;5\n":       "[[--column total=likes] [--column total=reads]]",
		"# Bericht\nSeite,Aufrufe\n/a,5\n": "[[--column key=Seite --column total=Aufrufe]]",
	} {
		_, err := userfile.Bases(fileOf(file), noFlags)
		doubt, _ := errors.AsType[userfile.Doubt](err)
		testbed.Equal(t, file, fmt.Sprint(doubt.Choices), want)
	}
}

func TestAReportThatCouldBeMisreadIsRefused(t *testing.T) {
	const exported = exportHeader + "/a,1,1,0,0,0,2027-03-02T09:00:00Z,\n/a/,5,0,0,5,0,2027-03-02T09:00:00Z,\n"
	for _, c := range []struct {
		form, file string
		options    userfile.Options
		want       string
	}{
		{"psql's table", " path | views\n------+------\n /a   |     1\n(1 row)\n", noFlags, "export it as CSV"},
		{"psql's footer", "path|views\n/a|1\n(1 row)\n", noFlags, "line 3: this is a table drawn"},
		{"MySQL's table", "+---+---+\n| path | views |\n+---+---+\n| /a | 1 |\n+---+---+\n", noFlags, "export it as CSV"},
		{"SQLite's columns", "path  views\n----  -----\n/a    1\n", noFlags, "export it as CSV"},
		{"a workbook", "PK\x03\x04\x14\x00", noFlags, "an archive or a spreadsheet"},
		{"a quote in a key", "path,views\n/a\"b,1\n", noFlags, "line 2: a quote is out of place"},
		{"an open quote on the last line", "path,views,title\n/a,1,\"oops", noFlags, "line 2: a quote"},
		{"two titles that swallow a row", "id\ttitle\tviews\n1\t\"Big\t9\n2\tA 5\"\t7\n", noFlags, "line 2: a quote"},
		{"a misspelt count after a gap", "path,views\n/a,1\n\nb,many\n/c,2\n", noFlags, `line 4: "many"`},
		{"a sum over the limit", "path,views\n/a,1000000000000000\n/a/,1\n", paths, "line 3: the sum for key"},
		{"an export's rows that meet", exported, paths, "may hold visits that this group has counted"},
		{"values that read like names", "Part,Measure,N\nPage,Views,5\nPost,7,8\n", noFlags, `this one is "Part,Measure,N"`},
		{"the same, in a log", "Where,Kind\n/a,page\n/b,post\n", countRows, `this one is "Where,Kind"`},
		{"a second table", "Page,Views\n/,3\n\nDay,Views\n3/1/21,5\n", noFlags, `line 4: "Views"`},
		{"one year of a table of totals", "id,type,period,count\n7,3,2027,3\n", noFlags, `period is not "total"`},
		{"only bots", "2Path,Event,Bot\n/a,false,3\n", countRows, "from bots"},
		{"counts beside --count-rows", "path,views\n/a,1\n",
			userfile.Options{CountRows: true, Columns: map[userfile.Role]string{userfile.Total: "views"}}, "reads no counts"},
	} {
		t.Run(c.form, func(t *testing.T) { testbed.Contains(t, refusal(t, c.file, c.options), c.want) })
	}
}

func TestAnEncodingIsUsedOnlyByNameAndNeverLosesALetter(t *testing.T) {
	// 똠 is in cp949, and not in plain EUC-KR.
	const text = "path,조회수\n/똠,3\n"
	encoded, err := korean.EUCKR.NewEncoder().String(text)
	testbed.Must(t, err)
	for _, c := range []struct{ file, encoding, want string }{
		{encoded, "cp949", "map[/똠:3]"},
		{encoded, "CP949", "map[/똠:3]"},
		{"\ufeff" + text, "cp949", "map[/똠:3]"},
		{"path,views\n/caf\xe9,3\n", "latin1", "map[/café:3]"},
		{utf16(unicode.LittleEndian, unicode.IgnoreBOM, text), "utf-16le", "map[/똠:3]"},
		{encoded, "", "line 1: this is not UTF-8 text; name the file's encoding, such as --encoding cp949"},
		{encoded, "utf-8", "line 1: this is not utf-8 text"},
		{encoded + "/\xff,1\n", "cp949", "line 3: this is not cp949 text"},
		{encoded, "korean-ish", `--encoding "korean-ish" is unknown`},
	} {
		counts, err := userfile.Bases(userfile.File{Reader: strings.NewReader(c.file), Encoding: c.encoding}, noFlags)
		testbed.Contains(t, fmt.Sprint(totalsOf(counts), err), c.want)
	}
}

// The browser tests hold embed.js to the same table.
func TestEachAddressGetsTheKeyThatEmbedJSCountsItUnder(t *testing.T) {
	table, err := os.ReadFile("testdata/addresses.json")
	testbed.Must(t, err)
	var cases []struct{ Address, Key string }
	testbed.Must(t, json.Unmarshal(table, &cases))
	for _, c := range cases {
		counts, _ := read(t, "url\tviews\n"+c.Address+"\t1\n", paths)
		testbed.Equal(t, c.Address, totalsOf(counts), map[string]int64{c.Key: 1})
	}
	// Reports also write addresses that no link has.
	for address, want := range map[string]string{"www.site.example/a/": "/a", "//a/": "/a", "tea": "/tea"} {
		testbed.Equal(t, address, norm.NFC.String(userfile.PageKey(address)), want)
	}
}

func TestOnlyKeysThatEmbedJSWouldNeverUseEarnAWarning(t *testing.T) {
	for key, warns := range map[string]bool{
		"/a/": true, "/a/index.html": true, "/%EA%B8%80": true, "/a?b": true, "https://t.example/a": true,
		"t.example/a": true, "a/": true,
		"/": false, "/a": false, "/글": false, "/50%": false, "/#/a": false, "11": false, "post/11": false, "readme": false,
	} {
		counts, _ := read(t, "key,views\n"+key+",1\n", noFlags)
		testbed.Equal(t, "a warning for "+key, strings.Contains(strings.Join(counts.Notes, ""), "--paths"), warns)
		testbed.Equal(t, "the key", counts.Rows[0].Key, key)
	}
}

func TestAPostsIDUnderPathsEarnsAWarning(t *testing.T) {
	for file, want := range map[string]string{
		"id,views\n11,1\n":                       `"11" on line 2 is a post's id, which --paths turns into "/11"`,
		"url,views\nhttps://t.example/?p=11,1\n": `is a post's id, which --paths turns into "/"`,
	} {
		counts, _ := read(t, file, paths)
		testbed.Contains(t, strings.Join(counts.Notes, ""), want)
	}
}

func TestWhatASpreadsheetHasPutInAnIDsPlaceIsRefused(t *testing.T) {
	for _, id := range []string{"11.0", "1,001", "-", "NULL", "#N/A", "#REF!"} {
		want := fmt.Sprintf("%q is a formatted number or a missing value", id)
		testbed.Contains(t, refusal(t, "id;views\n"+id+";1\n", noFlags), "line 2: key "+want)
		_, err := userfile.Codes(fileOf("code;note\n10;a\n"+id+";b\n"), userfile.CodeOptions{})
		testbed.Contains(t, fmt.Sprint(err), "line 3: code "+want)
	}
	_, versions := read(t, "key,views\n2.0,1\n2.1,1\n", noFlags)
	testbed.Equal(t, "versions", versions, map[string]client.Base{"2.0": {Other: 1}, "2.1": {Other: 1}})
}
