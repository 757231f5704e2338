package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"headcount/infra/test/testbed"
)

// Every package that a function links is initialised in each of its cold starts.
func TestEachFunctionLinksOnlyWhatItUses(t *testing.T) {
	t.Parallel()
	var (
		counters = []string{"headcount/shared/counter", "github.com/redis", "service/elasticache"}
		polls    = []string{"headcount/shared/poll/polltable", "headcount/shared/poll/booking"}
		routes   = []string{"headcount/shared/web", "github.com/danielgtaylor/huma"}
		delivery = []string{"headcount/shared/poll/webhook"}
		waking   = []string{"service/lambda"}
	)
	unused := map[string][]string{
		"admin":  waking,
		"flush":  slices.Concat(routes, delivery, waking),
		"notify": slices.Concat(counters, polls, routes, waking),
		"visit":  slices.Concat(polls, delivery, waking),
		"vote":   slices.Concat(counters, delivery, waking),
		"wake":   slices.Concat(counters, polls, routes, delivery),
	}
	functions, err := os.ReadDir(filepath.Join(testbed.Root(), "functions"))
	testbed.Must(t, err)
	testbed.Equal(t, "functions", len(functions), len(unused))
	for function, packages := range unused {
		t.Run(function, func(t *testing.T) {
			linked, err := exec.Command("go", "list", "-deps", "headcount/functions/"+function).Output()
			testbed.Must(t, err)
			testbed.Contains(t, string(linked), "headcount/shared/app/host")
			testbed.Lacks(t, string(linked), packages...)
		})
	}
}
