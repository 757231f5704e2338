// Package votes measures polls under a crowd in the simulation, and prints the tables of the manual. `make bench` runs
// it, and `make bench ALL=1` adds the largest crowds, the slower locks and the protocol by itself. To run one row once:
//
//	go test -tags bench -v ./infra/test/bench/votes -run Opening/2000 -rounds 1
//
// A row fails if it was not exact, or if the median of a figure misses its target. -seed moves the rounds' seeds, and
// -details prints every figure that a rush has.
package votes
