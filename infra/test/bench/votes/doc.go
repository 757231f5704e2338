// Package votes measures polls under a crowd in the simulation, and prints each figure beside its target.
// `make bench` runs it all. To run one row once:
//
//	go test -tags bench -v ./infra/test/bench/votes -run Order/stay_open -rounds 1
//
// A run fails if it was not exact. It never fails for missing a target.
package votes
