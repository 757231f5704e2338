package transfer_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"headcount/client"
	"headcount/infra/headcount/internal/transfer"
	"headcount/infra/headcount/internal/userfile"
	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/name"
)

func TestMain(m *testing.M) {
	testbed.SeedProperties(25)
	m.Run()
}

func connect(s *testbed.Stack) *client.Client {
	c, err := client.New(client.Config{URL: s.URLs[0], APIKey: testbed.APIKey, Budget: time.Minute, RetryFor: 1})
	testbed.Must(s.T, err)
	s.T.Cleanup(c.Close)
	return c
}

func open(s *testbed.Stack, id string) client.Group { return connect(s).Group(id) }

func export(s *testbed.Stack, group client.Group) string {
	var file bytes.Buffer
	testbed.Must(s.T, connect(s).Flush(s.T.Context()))
	testbed.Must(s.T, transfer.WriteCSV(&file, group.All(s.T.Context())))
	return file.String()
}

func importInto(t *testing.T, group client.Group, file string) error {
	counts, err := userfile.Bases(userfile.File{Reader: strings.NewReader(file)}, userfile.Options{})
	if err != nil {
		return err
	}
	rows, err := transfer.Foreign(t.Context(), group, counts)
	if err != nil {
		return err
	}
	return transfer.Import(t.Context(), group, rows, func() {})
}

func totals(t *testing.T, group client.Group, keys ...string) (totals []int64) {
	counts, err := client.Value(group.Read(t.Context(), keys...))
	testbed.Must(t, err)
	for _, count := range counts {
		totals = append(totals, count.Total)
	}
	return totals
}

func visit(t *testing.T, group client.Group, keys ...string) {
	for _, key := range keys {
		_, err := client.Value(group.Count(t.Context(), client.Visit{Key: key, Device: client.Mobile}))
		testbed.Must(t, err)
	}
}

func TestAnExportImportedElsewhereGivesTheSameCounts(t *testing.T) {
	s := testbed.New(t)
	keys := rapid.OneOf(
		rapid.StringMatching(`[ '"=+@,;|%&글é0-9\\.-]{1,6}`), rapid.StringN(1, 10, -1),
		rapid.SampledFrom([]string{"total", "Sum", "key", "1.2E+05", " ", "\ufeff", "'=1+1"}),
	).Filter(func(key string) bool { stored, err := name.Key(key); return err == nil && stored == key })
	count := rapid.Int64Range(0, client.MaxBase)
	run := 0
	rapid.Check(t, func(r *rapid.T) {
		run++
		from, to := open(s, fmt.Sprint("from", run)), open(s, fmt.Sprint("to", run))
		s.SetTime("2027-03-02T09:00:00Z")
		chosen := rapid.SliceOfNDistinct(keys, 0, 6, rapid.ID).Draw(r, "keys")
		for _, key := range chosen {
			base := client.Base{PC: count.Draw(r, "pc"), Mobile: count.Draw(r, "mobile"), Other: count.Draw(r, "other")}
			testbed.Must(t, from.SetBase(t.Context(), key, base))
		}
		s.SetTime("2027-03-03T09:00:00Z")
		if err := importInto(t, to, export(s, from)); err != nil {
			r.Fatal(err)
		}
		want, wantErr := client.Value(from.Read(t.Context(), chosen...))
		got, gotErr := client.Value(to.Read(t.Context(), chosen...))
		if wantErr != nil || gotErr != nil || !slices.Equal(got, want) {
			r.Fatalf("got %+v (%v), want %+v (%v)", got, gotErr, want, wantErr)
		}
	})
}

func TestAnExportImportedWhereItCameFromRestoresDeletedCountersAndDoublesNone(t *testing.T) {
	s := testbed.New(t)
	blog := open(s, "blog")
	s.SetTime("2027-03-02T09:00:00Z")
	visit(t, blog, "/kept", "/kept", "/deleted", "/deleted", "/deleted")
	file := export(s, blog)

	s.SetTime("2027-03-03T09:00:00Z")
	testbed.Must(t, blog.Delete(t.Context(), "/deleted"))
	visit(t, blog, "/kept", "/deleted")
	s.Flush()
	for range 2 {
		testbed.Must(t, importInto(t, blog, file))
		testbed.Equal(t, "totals", totals(t, blog, "/kept", "/deleted"), []int64{3, 4})
	}
}

func TestAnImportThatStopsSaysSoAndCanBeRunAgain(t *testing.T) {
	s := testbed.New(t)
	blog := open(s, "blog")
	const file = "key,views\n/a,10\n/b,20\n/c,30\n"
	visit(t, blog, "/a", "/b")
	s.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		return contention.Fault{Fail: call.Writes() && strings.Contains(fmt.Sprint(call.Keys), "/b")}
	})
	testbed.Contains(t, fmt.Sprint(importInto(t, blog, file)), "of 3 counters, and is safe to run again: line 3: ")

	s.Dynamo.Intercept(nil)
	testbed.Must(t, importInto(t, blog, file))
	testbed.Equal(t, "totals", totals(t, blog, "/a", "/b", "/c"), []int64{11, 21, 30})
}
