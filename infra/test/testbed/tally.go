package testbed

import (
	"fmt"
	"os"
	"sync"
)

// faultTally is the file in which `make soak` adds up the faults of every test process. It is nil at other times.
var faultTally = sync.OnceValue(func() *os.File {
	path := os.Getenv("HEADCOUNT_TEST_FAULT_TALLY")
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		panic(err)
	}
	return file
})

// countFaults notes calls to a store that were refused, left unanswered or applied twice.
func countFaults(n int64) {
	if file := faultTally(); file != nil {
		fmt.Fprintln(file, n)
	}
}
