package testbed

import (
	"os"
	"runtime/debug"
	"slices"
)

// Crowd is the size of a large crowd: n on the embedded stores, a tenth of it under the race detector, and a quarter
// on DynamoDB Local. Those two make every request several times as slow, and the service's deadlines no longer.
func Crowd(n int) int {
	build, ok := debug.ReadBuildInfo()
	switch {
	case ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}):
		return n / 10
	case os.Getenv("HEADCOUNT_TEST_DYNAMODB") != "":
		return n / 4
	}
	return n
}
