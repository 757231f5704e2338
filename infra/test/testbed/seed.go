package testbed

import (
	"cmp"
	"os"
	"strconv"
	"testing"

	"headcount/shared/platform/random"
)

// Random is a source for the service, seeded by HEADCOUNT_TEST_SEED or else by 1. A test that fails says which seed it
// had. Each call gives the same sequence, so the instances of one deployment must share one source.
func Random(t testing.TB) random.Source {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("HEADCOUNT_TEST_SEED"), "1"), 10, 64)
	Must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the service ran with HEADCOUNT_TEST_SEED=%d", seed)
		}
	})
	return random.Seeded(seed)
}
