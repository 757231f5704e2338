//go:build bench

package main

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/name"
	"headcount/shared/poll"
	"headcount/shared/poll/polltable"
	"headcount/shared/poll/seats"
)

const memoryLimitMB = 256

// TestDumpAndRestoreAtScale restores a made-up dump with the real command, and dumps it again. Memory grows with the
// largest poll, so three fifths of the items are the ballots and codes of one. The rest are counters with history.
func TestDumpAndRestoreAtScale(t *testing.T) {
	fmt.Println("| Command | Items | Peak memory | Processor time | for each item | Elapsed |\n|---|--:|--:|--:|--:|--:|")
	for size := range strings.SplitSeq(cmp.Or(os.Getenv("HEADCOUNT_BENCH_ITEMS"), "100000,1000000"), ",") {
		t.Run(size, func(t *testing.T) {
			wanted, err := strconv.Atoi(size)
			testbed.Must(t, err)
			s := testbed.New(t)
			sh := shellOn(t, s).with("AWS_ENDPOINT_URL=" + testbed.DynamoDB())
			ballots := wanted * 3 / 10
			items := writeLargeDump(t, filepath.Join(sh.dir, "in"), wanted, ballots)

			testbed.Contains(t, sh.measure(items, "restore", "in"), "Items written: ", "Restored "+number(items))
			testbed.Contains(t, sh.measure(items, "dump", "-o", "out"), "Items read: ", "Wrote "+number(items))
			testbed.Contains(t, s.Backend("GET /v1/polls/drop", "").Body, fmt.Sprintf(`"taken":%d,`, ballots))
			testbed.Contains(t, s.Backend("GET /v1/polls/drop/ballot?voter=7@example.com", "").Body, `"code":"GIFT-`)
			testbed.Contains(t, s.Backend("GET /v1/counters/site-0001/totals", "").Body, `"total":1500,`)
		})
	}
}

// measure prints a row for a command, and returns what the command said. It reads the peak from /proc, because the one
// that wait reports starts from that of the parent.
func (sh shell) measure(items int, args ...string) string {
	var said transcript
	command := exec.CommandContext(sh.t.Context(), binary, args...)
	command.Dir, command.Env, command.Stdout, command.Stderr = sh.dir, sh.env, &said, &said
	began, peakKB := time.Now(), 0
	testbed.Must(sh.t, command.Start())
	for running := true; running; time.Sleep(50 * time.Millisecond) {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
		testbed.Must(sh.t, err)
		var peak string
		if _, peak, running = strings.Cut(string(status), "VmHWM:"); running {
			_, err = fmt.Sscan(peak, &peakKB)
			testbed.Must(sh.t, err)
		}
	}
	if err := command.Wait(); err != nil {
		sh.t.Fatalf("%s: %v\n%s", args[0], err, &said)
	}
	peakMB, used := peakKB*1024/1e6, command.ProcessState.UserTime()+command.ProcessState.SystemTime()
	fmt.Printf("| `%s` | %s | %d MB | %.1f s | %d µs | %.0f s |\n", args[0], number(items), peakMB, used.Seconds(),
		used.Microseconds()/int64(items), time.Since(began).Seconds())
	if peakMB > memoryLimitMB {
		sh.t.Errorf("%s took %d MB, and the limit is %d", args[0], peakMB, memoryLimitMB)
	}
	return said.String()
}

// writeLargeDump spares the benchmark a million requests. It follows docs/internals/dump.md, copies one real group of
// counters under other names, and has a rebuild derive all of a poll from its ballots.
func writeLargeDump(t *testing.T, path string, wanted, ballots int) (items int) {
	file, err := os.Create(path)
	testbed.Must(t, err)
	buffer, sum := bufio.NewWriter(file), sha256.New()
	lines := io.MultiWriter(buffer, sum)
	fmt.Fprintln(lines, `{"format":"headcount-dump","version":1}`)
	put := func(w dynamo.Write) error {
		item := dynamo.Item{"pk": dynamo.S(w.Key.PK), "sk": dynamo.S(w.Key.SK)}
		maps.Copy(item, w.Put)
		line, err := attributevalue.MarshalMapJSON(item)
		fmt.Fprintf(lines, "%s\n", line)
		items++
		return err
	}

	p, err := poll.New("drop", rand.Text(), poll.Definition{Title: "T", Capacity: 1_000_000, Codes: true}, time.Now())
	testbed.Must(t, err)
	_, err = polltable.Rebuild{Poll: p, Write: put, Read: func(part polltable.Part) iter.Seq2[dynamo.Item, error] {
		return func(yield func(dynamo.Item, error) bool) {
			for i := 0; i < ballots && part.Kind == polltable.VoterItems; i++ {
				w := ballotWrite(p, i)
				if !yield(w.Put, put(w)) {
					return
				}
			}
		}
	}}.Run()
	testbed.Must(t, err)

	group := oneGroup(t)
	for i := 0; items < wanted; i++ {
		items += strings.Count(group, "\n")
		fmt.Fprint(lines, strings.ReplaceAll(group, "site-0000", fmt.Sprintf("site-%04d", i)))
	}
	fmt.Fprintf(buffer, `{"end":"headcount-dump","items":%d,"sha256":"%x"}`+"\n", items, sum.Sum(nil))
	testbed.Must(t, cmp.Or(buffer.Flush(), file.Close()))
	return items
}

func ballotWrite(p poll.Poll, i int) dynamo.Write {
	block := seats.BlockID{Pool: poll.SeatPool, Index: i % p.Layout.Pool(poll.SeatPool).Blocks}
	b := poll.Ballot{
		ID: rand.Text(), State: poll.Seated, Voter: fmt.Sprint(i, "@example.com"), Seats: 1, Code: "GIFT-" + rand.Text(),
		CastAt: p.CreatedAt, UpdatedAt: p.CreatedAt, Revision: poll.Revision(rand.Text()), Sequence: 1,
		Shares: []seats.Share{{BlockID: block, Seats: 1}},
	}
	ref := fmt.Sprintf("%.16x", sha256.Sum256([]byte(p.Incarnation+b.Voter)))
	key := dynamo.Key{PK: polltable.BallotPartitions(p)[name.Shard(ref, 16)], SK: "voter#" + ref}
	return dynamo.Write{Key: key, Put: polltable.EncodeBallot(b)}
}

// oneGroup is the lines of 100 counters that had 5 visits on each of three days.
func oneGroup(t *testing.T) string {
	s := testbed.New(t)
	visits := make([]string, 100)
	for i := range visits {
		visits[i] = fmt.Sprintf(`{"key":"/posts/what-we-learned-in-week-%d","by":5}`, i)
	}
	s.Advance(-4 * 24 * time.Hour)
	for range 3 {
		s.Advance(24 * time.Hour)
		s.Backend("POST /v1/counters/site-0000/batches", `{"visits":[`+strings.Join(visits, ",")+`]}`).Want("200")
		s.Flush()
	}
	dump := shellOn(t, s).ok("dump")
	return dump[strings.Index(dump, "\n")+1 : strings.LastIndex(dump, `{"end"`)]
}
