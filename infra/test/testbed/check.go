package testbed

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var everyField = cmp.Exporter(func(reflect.Type) bool { return true })

// Equal fails the test unless got and want are deeply equal, unexported fields included.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, everyField); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Contains fails the test unless text holds every one of parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.2000s", part, text)
		}
	}
}

// Lacks fails the test if text holds any of parts.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.2000s", part, text)
		}
	}
}

// Lines reads a file of test data that has at least one line.
func Lines(t testing.TB, file string) []string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil || len(text) == 0 {
		t.Fatalf("%s is empty or missing: %v", file, err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

// KeepsAll fails the test unless every line that a file recorded of an earlier release is among the present ones.
func KeepsAll(t testing.TB, file string, present []string) {
	t.Helper()
	for _, line := range Lines(t, file) {
		if !slices.Contains(present, line) {
			t.Errorf("%s has %q, which is gone or has changed", file, line)
		}
	}
}
