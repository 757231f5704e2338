// Package bench measures Headcount beside its alternatives, and prints the
// tables of docs/performance.md. Run it with `make bench`, on Linux.
//
// A run fails if it was not exact. It never fails for being slow.
package bench
