package guides_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"headcount/infra/test/testbed"
)

var (
	code        = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\d _-]`)
	setting     = regexp.MustCompile(`HEADCOUNT_[A-Z_]+`)
)

func (p page) prose() string { return code.ReplaceAllString(p.text, "") }

// anchors is the page's headings, as GitHub names them.
func (p page) anchors() (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(p.prose(), -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func joined(t *testing.T, patterns ...string) (text string) {
	for _, p := range read(t, patterns...) {
		text += p.text
	}
	return text
}

func TestEveryLinkLeadsSomewhereAndEveryPageIsLinkedTo(t *testing.T) {
	t.Parallel()
	pages := read(t, slices.Concat(userPages, otherPages)...)
	linked := map[string]bool{}
	for _, p := range pages {
		for _, match := range link.FindAllStringSubmatch(p.prose(), -1) {
			target, anchor := p.path, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(p.path), match[1])
				linked[target] = true
			}
			if _, err := os.Stat(filepath.Join(testbed.Root(), target)); err != nil {
				t.Errorf("%s links to %s, which is missing", p.path, target)
			} else if anchor != "" && !slices.Contains(read(t, target)[0].anchors(), anchor) {
				t.Errorf("%s links to %s#%s, which is no heading", p.path, target, anchor)
			}
		}
	}
	for _, p := range pages {
		if !linked[p.path] {
			t.Errorf("no page links to %s", p.path)
		}
	}
}

func TestTheManualNamesEverySettingAndNoOther(t *testing.T) {
	t.Parallel()
	names := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(setting.FindAllString(text, -1))))
	}
	// The command line alone reads the first, and the second is never spelled out.
	settings := "HEADCOUNT_URL HEADCOUNT_VOTER_SECRET_PREVIOUS "
	for _, file := range read(t, "shared/platform/config/*.go") {
		if !strings.HasSuffix(file.path, "_test.go") {
			settings += file.text
		}
	}
	testbed.Equal(t, "the manual's settings", names(joined(t, userPages...)), names(settings))
}

func TestTheManualExplainsEveryErrorCode(t *testing.T) {
	t.Parallel()
	var document struct {
		Components struct {
			Schemas struct {
				Problem struct {
					Properties struct{ Code struct{ Enum []string } }
				}
			}
		}
	}
	testbed.Must(t, json.Unmarshal([]byte(joined(t, "docs/openapi.json")), &document))
	var explained []string
	_, table, _ := strings.Cut(joined(t, "docs/reference/api.md"), "| Status | `code` |")
	for _, row := range regexp.MustCompile(`(?m)^\| [\d, ]+\|([^|]*)`).FindAllStringSubmatch(table, -1) {
		explained = append(explained, regexp.MustCompile(`\w+`).FindAllString(row[1], -1)...)
	}
	slices.Sort(explained)
	testbed.Equal(t, "the manual's error codes", explained, document.Components.Schemas.Problem.Properties.Code.Enum)
}
