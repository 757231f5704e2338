package counters_test

import (
	"fmt"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
	"headcount/shared/counter/ledger"
)

// These read a group's figures as the backend does.

func (s site) flushNow() {
	s.T.Helper()
	s.Backend("POST /v1/flush", "").Want("200")
}

func asCount(t ledger.Totals) counter.Count {
	return counter.Count{Total: t.Total, PC: t.PC, Mobile: t.Mobile, Other: t.Other, Today: t.Today}
}

func (s site) totals(group string) counter.Count {
	s.T.Helper()
	return asCount(testbed.Decode[ledger.Totals](s.Backend("GET /v1/counters/"+group+"/totals", "")))
}

func (s site) publicTotals() ledger.Totals {
	s.T.Helper()
	return testbed.Decode[ledger.Totals](s.Do("GET /v1/counters/blog/totals", ""))
}

func daysWithVisits(response testbed.Response) days {
	totals := days{}
	for _, day := range testbed.Decode[counterapi.History](response).Days {
		if day.Total > 0 {
			totals[day.Date] = day.Total
		}
	}
	return totals
}

func (s site) groupDays(group, query string) days {
	s.T.Helper()
	return daysWithVisits(s.Backend("GET /v1/counters/"+group+"/totals/history?"+query, ""))
}

// ranking follows a period's ranking to its end.
func (s site) ranking(group, query string) (entries []counter.Entry) {
	s.T.Helper()
	for cursor := ""; ; {
		request := "GET /v1/counters/" + group + "/top?" + query + "&cursor=" + cursor
		page := testbed.Decode[counterapi.Listing](s.Backend(request, ""))
		entries, cursor = append(entries, page.Counters...), page.Next.Next
		if cursor == "" {
			return entries
		}
	}
}

// ranked gives the blog's ranking as "key=visits".
func (s site) ranked(query string) (entries []string) {
	s.T.Helper()
	for _, entry := range s.ranking("blog", query) {
		entries = append(entries, fmt.Sprintf("%s=%d", entry.Key, entry.Visits))
	}
	return entries
}

// mirror is a copy of a group that only the change feed keeps up.
type mirror struct {
	site
	group, cursor string
	pageSize      int
	rows          map[string]counter.Sums
	// last is the keys that the last follow was given.
	last []string
}

func (s site) newMirror(group string, pageSize int) *mirror {
	return &mirror{site: s, group: group, pageSize: pageSize, rows: map[string]counter.Sums{}}
}

// page applies one page, and reports whether there are more.
func (m *mirror) page() bool {
	m.T.Helper()
	reply := m.Backend(fmt.Sprintf("GET /v1/counters/%s/changes?limit=%d&cursor=%s", m.group, m.pageSize, m.cursor), "")
	if reply.Outcome() == "410 cursor_expired" {
		m.cursor, m.rows = "", map[string]counter.Sums{}
		return true
	}
	page := testbed.Decode[counterapi.Changes](reply)
	for _, change := range page.Counters {
		m.rows[change.Key] = counter.Sums{PC: change.PC, Mobile: change.Mobile, Other: change.Other}
		m.last = append(m.last, change.Key)
		if change.Deleted {
			delete(m.rows, change.Key)
		}
	}
	m.cursor = page.Cursor
	return page.More
}

func (m *mirror) follow() {
	m.T.Helper()
	m.last = nil
	for more := true; more; {
		more = m.page()
	}
}

// wantExact checks the group's totals and the mirror against the counters in the table.
func (m *mirror) wantExact() {
	m.T.Helper()
	var total counter.Count
	rows := map[string]counter.Sums{}
	for stored, err := range m.Apps[0].Counters.Table.List(m.T.Context(), m.group, counter.ByKey, "", 1000) {
		testbed.Must(m.T, err)
		if count := stored.Count("", counter.DateOf(m.Now().UTC())); stored.Exists() {
			rows[stored.Key] = stored.Sums()
			total = counter.Count{
				Total: total.Total + count.Total, PC: total.PC + count.PC, Mobile: total.Mobile + count.Mobile,
				Other: total.Other + count.Other, Today: total.Today + count.Today,
			}
		}
	}
	testbed.Equal(m.T, "totals", m.totals(m.group), total)
	m.follow()
	testbed.Equal(m.T, "mirror", m.rows, rows)
}

// later lets time pass, and runs the tasks that are then due.
func (s site) later(by time.Duration) {
	s.T.Helper()
	s.Advance(by)
	s.RunTasks()
}
