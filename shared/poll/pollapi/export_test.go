package pollapi_test

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"headcount/infra/test/booth"
	"headcount/infra/test/testbed"
)

func TestAnExportKeepsKoreanAndColumnsAndRunsNothing(t *testing.T) {
	t.Parallel()
	b := booth.Poll{Stack: booth.NewStack(t), Path: "/v1/polls/p"}
	const title = `A // B <b>"quoted"`
	b.Backend("PUT "+b.Path,
		`{"title": "A // B <b>\"quoted\"", "capacity": 20, "max_choices": 2`+booth.Options+`}`).Want("201")
	testbed.Equal(t, "title", b.Read().Title, title)
	for _, name := range []string{"김민수", "=1+1", "@a", `a,"b"`, "+82", "-1", " =1", "gone"} {
		b.Cast(name, "a", "c").Want("201")
	}
	b.Erase("gone").Want("204")

	export := b.Backend("GET "+b.Path+"/ballots.csv", "").Want("200")
	testbed.Equal(t, "type", export.Header.Get("Content-Type"), "text/csv; charset=utf-8")
	testbed.Equal(t, "name", export.Header.Get("Content-Disposition"), "attachment; filename=p-ballots.csv")
	rows, err := csv.NewReader(strings.NewReader(export.Body)).ReadAll()
	testbed.Must(t, err)
	testbed.Equal(t, "header", rows[0],
		[]string{"\ufeffid", "voter", "choices", "cast_at", "updated_at", "state", "name", "code", "labels", "seats",
			"expires_at"})
	var voters []string
	for _, row := range rows[1:] {
		voters = append(voters, row[1])
		testbed.Equal(t, "choices", row[2], "a c")
	}
	slices.Sort(voters)
	testbed.Equal(t, "voters", voters, []string{"", "' =1", "'+82", "'-1", "'=1+1", "'@a", `a,"b"`, "김민수"})
}

func TestAnExportTooLargeForOneReplyPointsToTheCommandLine(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 100,
		`, "schedule": {"time_zone": "Asia/Seoul", "from": "2027-03-01", "to": "2027-06-08", "day_end": "15:00"}`)
	var everySlot []string
	for _, slot := range b.Read().Slots {
		everySlot = append(everySlot, slot.Start.Format("2006-01-02T15:04:05Z07:00"))
	}
	testbed.Equal(t, "slots", len(everySlot), 3000)
	b.Seat(55, everySlot...)
	testbed.Contains(t, b.Backend("GET "+b.Path+"/ballots.csv", "").Want("409 export_too_large").Body,
		"headcount polls export")
	if page := b.Backend("GET "+b.Path+"/ballots?limit=1000", "").Want("200"); len(page.Body) > 1<<20 {
		t.Errorf("a page has %d bytes", len(page.Body))
	}
	testbed.Equal(t, "ballots", len(b.Ballots(1000)), 55)
}

func TestBallotsComeOnceEachWhateverThePageSize(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 100, "")
	b.Seat(40)
	b.Erase(booth.Voter(3)).Want("204")
	all := b.Ballots(1000)
	testbed.Equal(t, "ballots", len(all), 40)
	for _, limit := range []int{7, 39, 40} {
		testbed.Equal(t, "paged", b.Ballots(limit), all)
	}
	testbed.Equal(t, "erased", slices.IndexFunc(all, func(r booth.Receipt) bool { return r.Voter == nil }), 39)
	for _, query := range []string{"cursor=nonsense", "cursor=cG9sbHM6cA", "limit=0", "limit=x"} {
		b.Backend("GET "+b.Path+"/ballots?"+query, "").Want("422 invalid_request")
	}
}

func TestAnExportHasLabelsThatASpreadsheetLeavesAlone(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, `, "max_choices": 2, "options": [{"id": "a", "label": "3-2"}, {"id": "b", "label": "가방"}]`)
	b.Cast("one", "a").Want("201")
	b.ForVoter("PUT", "/ballot", "two", `{"choices": ["b", "a"], "name": "=Two"}`).Want("201")
	testbed.Contains(t, b.Backend("GET "+b.Path+"/ballots.csv", "").Body, ",seated,,,'3-2,",
		",seated,'=Two,,3-2; 가방,")
}
