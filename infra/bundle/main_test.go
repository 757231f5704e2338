package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestTheCommittedBundlesAreCurrent(t *testing.T) {
	dir := filepath.Join("../..", pagesDir)
	for _, b := range bundles {
		want, err := b.build(dir)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(filepath.Join(dir, builtDir, b.name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is missing or out of date: run `go run ./infra/bundle`", b.name)
		}
	}
}
