package testbed

import (
	"runtime/debug"
	"slices"
)

// Crowd is the size of a large crowd: n, or a tenth of it under the race detector.
// That makes every request ten times as slow, and the service's deadlines no
// longer. `make test` also runs the tests that use it without, at full size.
func Crowd(n int) int {
	build, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return n / 10
	}
	return n
}
