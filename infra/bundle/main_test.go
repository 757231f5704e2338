package main

import (
	"path/filepath"
	"slices"
	"testing"
)

// The console needs its packages, so infra/check-js.sh checks its bundle.
func TestTheCommittedBundlesAreCurrent(t *testing.T) {
	for _, o := range slices.Concat(pages["embed"], pages["vote"]) {
		if err := o.check(filepath.Join("../..", pagesDir)); err != nil {
			t.Errorf("%s: %v", o.name, err)
		}
	}
}
