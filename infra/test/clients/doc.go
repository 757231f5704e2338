// Package clients packs the Go, TypeScript and Java clients, installs each outside the checkout, and runs one sale
// with it against `headcount dev`. Run it with `make test-clients`.
package clients
