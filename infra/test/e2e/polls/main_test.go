// Package polls_test has the rushes, the faults and the sequential model of polls. They run on every store.
package polls_test

import (
	"os"
	"testing"

	"headcount/infra/test/testbed"
)

func TestMain(m *testing.M) {
	testbed.SeedProperties(max(1, testbed.Crowd(4)))
	os.Exit(m.Run())
}
