// Package bench measures Headcount beside its alternatives, and prints the
// tables of docs/performance.md. Run it with `make bench`, on Linux.
//
// A run fails if it was not exact, or misses a target that is counted or modelled. A target that depends on the
// machine's speed is only logged as MISSED. `make bench ALL=1` adds the largest runs.
package bench
