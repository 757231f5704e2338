package template

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"headcount/shared/app"
	"headcount/shared/app/host"
	"headcount/shared/platform/config"
)

// CheckSettings fails the test unless a function starts on the variables that
// the template gives it, reads them all, and reads no others.
func CheckSettings(t *testing.T, function string, start func(config.Env) error) {
	t.Helper()
	declared, read := map[string]bool{}, map[string]bool{}
	for option, parameters := range Options {
		variables := Deploy(t, parameters).Environment(function, OldVersion)
		// To look a cache up takes the ElastiCache API, and no further variable.
		if variables == nil || option == "cache by name" {
			continue
		}
		for variable := range variables {
			declared[variable] = true
		}
		env := func(variable string) string {
			read[variable] = true
			return variables[variable]
		}
		if err := start(env); err != nil {
			t.Errorf("%s cannot start under the option %q: %v", function, option, err)
		}
	}
	maps.DeleteFunc(declared, func(variable string, _ bool) bool { return strings.HasPrefix(variable, "AWS_") })
	if !maps.Equal(declared, read) {
		t.Errorf("%s\nis given %v\nand reads %v",
			function, slices.Sorted(maps.Keys(declared)), slices.Sorted(maps.Keys(read)))
	}
}

// Settings is a function's variables in the default deployment.
func Settings(t *testing.T, function string) config.Env {
	t.Helper()
	variables := Deploy(t, nil).Environment(function, OldVersion)
	return func(variable string) string { return variables[variable] }
}

var wildcards = regexp.MustCompile(`\{\w+\}`)

// example turns a server's pattern into a request that it matches.
func example(pattern string) string {
	return wildcards.ReplaceAllString(strings.TrimSuffix(pattern, "{$}"), "x")
}

// CheckRoutes fails the test unless the gateway sends a function the patterns
// that it serves, with their HEAD and OPTIONS, and nothing else of the service.
func CheckRoutes(t *testing.T, function string, serves []string) {
	t.Helper()
	d := Deploy(t, nil)
	used := map[string]bool{}
	for _, pattern := range serves {
		method, path, _ := strings.Cut(example(pattern), " ")
		methods := []string{method, http.MethodOptions}
		if method == http.MethodGet {
			methods = append(methods, http.MethodHead)
		}
		for _, method := range methods {
			request := method + " " + path
			used[d.match(request)] = true
			if got := d.Route(request); got != function {
				t.Errorf("%s goes to %s, and must go to %s", request, got, function)
			}
		}
	}
	for route, target := range d.routes {
		if target.Function == function && !used[route] {
			t.Errorf("the template sends %q to %s, which does not serve it", route, function)
		}
	}
	whole, err := app.Open(t.Context(), host.New(Settings(t, "AdminFunction"), aws.Config{}))
	if err != nil {
		t.Fatal(err)
	}
	defer whole.Close()
	for _, pattern := range whole.Server.Patterns() {
		if d.Route(example(pattern)) == function && !slices.Contains(serves, pattern) {
			t.Errorf("%s goes to %s, which does not serve it", pattern, function)
		}
	}
}
