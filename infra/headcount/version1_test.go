package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"headcount/infra/test/testbed"
	"headcount/shared/app"
)

// The files in testdata/version-1 were recorded from that release. A later one may add to what they list.
const version1 = "testdata/version-1/"

// grammar lists each command's arguments and flags, and apart from those, what it cannot do without.
func grammar() (offered, required []string) {
	for _, command := range kong.Must(&commands{}).Model.Leaves(true) {
		offered = append(offered, command.Path())
		for i, argument := range command.Positional {
			offered = append(offered, fmt.Sprint(command.Path(), " argument ", i+1))
			if argument.Required {
				required = append(required, fmt.Sprint(command.Path(), " needs argument ", i+1))
			}
		}
		for _, flag := range command.Flags {
			line := command.Path() + " --" + flag.Name
			offered = append(offered, fmt.Sprintf("%s switch=%t default=%q", line, flag.IsBool(), flag.Default))
			if flag.Short != 0 {
				offered = append(offered, fmt.Sprintf("%s -%c", line, flag.Short))
			}
			for _, variable := range flag.Envs {
				offered = append(offered, line+" $"+variable)
			}
			if flag.Required {
				required = append(required, command.Path()+" needs --"+flag.Name)
			}
		}
	}
	return offered, required
}

func TestEveryCommandLineOfVersion1StillParses(t *testing.T) {
	t.Parallel()
	offered, required := grammar()
	testbed.KeepsAll(t, version1+"flags.txt", offered)
	oldCommands, oldNeeds := testbed.Lines(t, version1+"flags.txt"), testbed.Lines(t, version1+"required.txt")
	for _, need := range required {
		command, _, _ := strings.Cut(need, " needs ")
		if slices.Contains(oldCommands, command) && !slices.Contains(oldNeeds, need) {
			t.Errorf("%s, and did not in version 1", need)
		}
	}
}

func TestEverySettingOfVersion1IsStillRead(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	var read []string
	h := s.Host()
	h.Env = func(variable string) string {
		read = append(read, variable)
		return s.Settings[variable]
	}
	service, err := app.Open(t.Context(), h)
	testbed.Must(t, err)
	defer service.Close()
	testbed.KeepsAll(t, version1+"settings.txt", read)
}

func TestEveryMakeTargetOfVersion1StillExists(t *testing.T) {
	t.Parallel()
	makefile, err := os.ReadFile(filepath.Join(testbed.Root(), "Makefile"))
	testbed.Must(t, err)
	testbed.KeepsAll(t, version1+"targets.txt", regexp.MustCompile(`(?m)^[\w-]+:`).FindAllString(string(makefile), -1))
}

// fields lists the path and the type of everything in a JSON value.
func fields(path string, value any) []string {
	found := []string{fmt.Sprintf("%s %T", path, value)}
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			found = append(found, fields(path+"."+name, field)...)
		}
	case []any:
		for _, item := range value {
			found = append(found, fields(path+"[]", item)...)
		}
	}
	return found
}

func TestAScriptForVersion1FindsEveryFieldAndColumnThatItRead(t *testing.T) {
	t.Parallel()
	var script []struct {
		Command, Stdin, Header string
		JSON                   any
	}
	recorded, err := os.ReadFile(version1 + "script.json")
	testbed.Must(t, err)
	testbed.Must(t, json.Unmarshal(recorded, &script))
	s := testbed.New(t)
	s.Backend("POST /v1/counters/blog/visits?key=/a", "").Want("200")
	sh := shellOn(t, s)
	for _, step := range script {
		if step.Command == "polls close bags --json" {
			s.Backend("PUT /v1/polls/bags/ballot?voter=ann", `{"choices": ["a"]}`).Want("201")
			s.Backend("PUT /v1/polls/meet/ballot?voter=ann", `{"choices": ["2037-03-02T09:00:00Z"]}`).Want("201")
		}
		printed := sh.feed(step.Stdin, strings.Fields(step.Command)...).exits(0).stdout.String()
		if step.JSON == nil {
			if !regexp.MustCompile("^" + regexp.QuoteMeta(step.Header) + `[,\r\n]`).MatchString(printed) {
				t.Errorf("%s: the columns %q are no longer the first in %.200q", step.Command, step.Header, printed)
			}
			continue
		}
		got := fields("", parsed[any](t, printed))
		for _, field := range fields("", step.JSON) {
			if !slices.Contains(got, field) {
				t.Errorf("%s no longer prints %s", step.Command, field)
			}
		}
	}
}
