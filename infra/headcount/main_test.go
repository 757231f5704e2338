package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"headcount/client"
	"headcount/infra/headcount/local"
	"headcount/infra/test/testbed"
)

// lists is any list that a command prints as JSON.
type lists struct {
	Counters []client.Count
	Days     []client.Day
	Keys     []client.Key
	Polls    []client.View
	Ballots  []client.Ballot
}

// examples finds the command lines in a text, without what a shell would add or take.
func examples(text string) (found [][]string) {
	text = strings.ReplaceAll(text, "\\\n", "")
	command := regexp.MustCompile(`(?m)(?:^ *(?:\$ )?(?:[A-Z_]+=\S+ )*|&& |\| |\$\()(?:bin/)?headcount ` +
		`([a-z](?:'[^'\n]*'|"[^"\n]*"|[^&|<>#;)\n])*)`)
	for _, line := range command.FindAllStringSubmatch(text, -1) {
		found = append(found, regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\S)+`).FindAllString(line[1], -1))
	}
	return found
}

func TestEveryCommandHasExamplesAndAllExamplesParse(t *testing.T) {
	t.Parallel()
	sh, _ := devShell(t)
	var all [][]string
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		pages, err := filepath.Glob(filepath.Join(testbed.Root(), pattern))
		testbed.Must(t, err)
		for _, page := range pages {
			text, err := os.ReadFile(page)
			testbed.Must(t, err)
			all = append(all, examples(string(text))...)
		}
	}
	for _, command := range kong.Must(&commands{}).Model.Leaves(true) {
		shown := examples(sh.ok(strings.Fields(command.Path() + " --help")...))
		all = append(all, shown...)
		if len(shown) == 0 {
			t.Errorf("%s has no example", command.Path())
		}
	}
	for _, args := range append(all, examples(sh.ok())...) {
		// A variable's value is unknown here, so it may fail as a number or a time.
		_, err := kong.Must(&commands{}).Parse(args)
		if err != nil && !strings.Contains(err.Error(), "$") {
			t.Errorf("%q: %v", args, err)
		}
	}
	testbed.Equal(t, "version", sh.ok("--version"), "headcount v0-test\n")
}

func TestFlagsOutrankTheEnvironmentAndAMissingOrWrongKeyIsNamed(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	sh := newShell(t, s.URLs[0]+"/elsewhere", "HEADCOUNT_API_KEY=wrong")
	sh.ok("polls", "list", "--url", s.URLs[0], "--api-key", testbed.APIKey+"\n")
	testbed.Contains(t, sh.fails("polls", "list", "--url", s.URLs[0]), "refused the API key")
	testbed.Contains(t, sh.fails("polls", "list", "--api-key", testbed.APIKey), "does not answer as Headcount does")
	testbed.Contains(t, sh.with("HEADCOUNT_API_KEY=").fails("polls", "list"), "there is no API key")
}

func TestTheKeyOfDevIsOfferedOnlyToLoopback(t *testing.T) {
	t.Chdir(t.TempDir())
	home, err := local.OpenHome()
	testbed.Must(t, err)
	defer home.Close()
	devKey, err := home.Secret(local.APIKeyFile)
	testbed.Must(t, err)
	for address, want := range map[string]string{
		"http://127.0.0.1:1": devKey, "http://LOCALHOST:1": devKey, "http://[::1]:1": devKey,
		"https://counts.example": "", "http://127.0.0.1.example": "", "http://localhost.example": "", "http://192.0.2.1": "",
	} {
		parsed, err := client.ParseURL(address)
		testbed.Must(t, err)
		key, err := remote{}.key(parsed)
		testbed.Equal(t, "the key for "+address, key, want)
		testbed.Equal(t, address+" is refused", err != nil, want == "")
	}
}
