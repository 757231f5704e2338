package userfile_test

import (
	"bufio"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"headcount/infra/headcount/internal/userfile"
	"headcount/infra/test/testbed"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// heapAtEnd reads a file that is made as it is read. It returns what the reader held just before the file ended.
func heapAtEnd(t *testing.T, rows, keys int) int64 {
	from, to := io.Pipe()
	before, held := liveHeap(), make(chan int64, 1)
	go func() {
		w, title := bufio.NewWriter(to), strings.Repeat("t", 200)
		fmt.Fprintln(w, "path,title,views")
		for i := range rows {
			fmt.Fprintf(w, "/notes/2027/a-post-named-%07d,%s,1\n", i%keys, title)
		}
		err := w.Flush()
		held <- liveHeap() - before
		to.CloseWithError(err)
	}()
	counts, err := userfile.Bases(userfile.File{Reader: from}, userfile.Options{Sum: true})
	testbed.Must(t, err)
	testbed.Equal(t, "counters", len(counts.Rows), keys)
	return <-held
}

func TestMemoryGrowsWithTheKeysAndNotWithTheFile(t *testing.T) {
	const rows = 30_000
	// At this rate a million keys of 32 bytes leave 100 of the import's 256 MB to the collector and the program.
	if perKey := heapAtEnd(t, rows, rows) / rows; perKey > 150 {
		t.Errorf("each key of 32 bytes takes %d", perKey)
	}
	if held := heapAtEnd(t, rows, 10); held > 500<<10 {
		t.Errorf("ten keys in a file of 7 MB take %d bytes", held)
	}
}
