package userfile

import (
	"regexp"
	"slices"
	"strings"
)

var (
	countWords = []string{"views", "visits", "count", "hits", "pageviews", "viewcount"}
	// usualNames is what most systems call each column, spelt as plain does.
	usualNames = map[Role][]string{
		Key:    {"path", "page", "pagepath", "url", "slug", "id"},
		Total:  append(withCountWords("", "total"), "조회수"),
		PC:     withCountWords("pc", "desktop"),
		Mobile: withCountWords("mobile"),
		Other:  withCountWords("other"),
	}
	// productNames is what Google Analytics and WordPress call them. These count only where no usual name does.
	productNames = map[Role][]string{
		Key: {
			"pagepathandscreenclass", "pagepathquerystring", "pagepathquerystringandscreenclass", "pagelocation",
			"pagepathplusquerystring", "unifiedpagepathscreen", "fullpageurl", "gapagepath", "pageurl", "urlpath", "uri",
			"pathname", "페이지", "페이지경로", "페이지경로및화면클래스", "페이지경로쿼리문자열", "페이지경로쿼리문자열및화면클래스",
			"postid", "postname", "permalink", "postpermalink",
		},
		Total: {
			"screenpageviews", "gapageviews", "페이지뷰", "페이지뷰수",
			"viewcnt", "viewscount", "postviews", "postviewscount", "postviewcount",
		},
	}
)

func withCountWords(prefixes ...string) []string {
	names := slices.Clone(prefixes)
	for _, prefix := range prefixes {
		for _, word := range countWords {
			names = append(names, prefix+word)
		}
	}
	return names
}

// report is a product's export whose columns have names that would be doubtful in any other file.
type report struct {
	// marks is the columns by which it is known.
	marks      []string
	key, total string
	// address is a column that has the page's whole address, where key has a label.
	address string
	// isLog is true if each row is one hit.
	isLog   bool
	filters []filter
}

// filter leaves out the rows of a report that are no page's views.
type filter struct {
	column string
	keep   *regexp.Regexp
	// reason reads on from "Left out 2 lines".
	reason string
}

func (f filter) keeps(cell string) bool { return f.keep.MatchString(strings.TrimSpace(cell)) }

var (
	isFalse        = regexp.MustCompile(`^(?i:0|f|false|)$`)
	goatCounterLog = []filter{{"bot", isFalse, "from bots"}, {"event", isFalse, "of events"}}
	matomoPages    = []filter{{
		"metadataurl", regexp.MustCompile(`.`), "with no address, such as a folder's (export the report flattened)",
	}}

	reports = []report{
		// Plausible's and Umami's pages. They have visits too, which are sessions.
		{marks: []string{"visitors", "pageviews"}, key: "name", total: "pageviews"},
		{marks: []string{"visitors", "views"}, key: "name", total: "views"},
		// Umami's metrics, and its raw events, among which type 1 is a page view.
		{marks: []string{"x", "y"}, key: "x", total: "y"},
		{marks: []string{"urlpath", "eventtype"}, isLog: true, filters: []filter{
			{"eventtype", regexp.MustCompile(`^1$`), "of events"},
		}},
		// Matomo's pages, with the names of its API or of its screen.
		{marks: []string{"label", "nbhits"}, key: "label", total: "nbhits", address: "metadataurl", filters: matomoPages},
		{
			marks: []string{"uniquepageviews", "pageviews"}, key: "label", total: "pageviews",
			address: "metadataurl", filters: matomoPages,
		},
		// GoatCounter puts its format's number before the first name.
		{marks: []string{"2path", "bot"}, key: "2path", isLog: true, filters: goatCounterLog},
		{marks: []string{"1path", "bot"}, key: "1path", isLog: true, filters: goatCounterLog},
		{marks: []string{"path", "event", "bot"}, isLog: true, filters: goatCounterLog},
		// WordPress's post meta, and the table of Post Views Counter, which has each view under several periods.
		{marks: []string{"metavalue"}, total: "metavalue", filters: []filter{
			{"metakey", regexp.MustCompile(`(?i)(^|[^a-z]|post|page)views?`), "whose meta_key is not about views"},
		}},
		{marks: []string{"id", "type", "period", "count"}, filters: []filter{
			{"period", regexp.MustCompile(`^total$`), `whose period is not "total"`},
		}},
	}
)

// reportOf returns the zero report for a header that is none of them.
func reportOf(header names) report {
	if i := slices.IndexFunc(reports, func(r report) bool { return header.hasAll(r.marks...) }); i >= 0 {
		return reports[i]
	}
	return report{}
}

// isComment is true of the lines that Google Analytics writes above each table of a report.
func isComment(r row) bool {
	first := strings.TrimPrefix(r.text, `"`)
	return strings.HasPrefix(first, "# ") || strings.TrimRight(first, separators+`"`) == "#"
}

var (
	// placeholder matches the rows in which Google Analytics gathers views that have no page.
	placeholder = regexp.MustCompile(`^\((?:not set|other)\)$`)
	// postID matches a post's id, and the address that WordPress makes from one.
	postID = regexp.MustCompile(`^(?:.*/\?(?:p|page_id)=)?\d+$`)
)
