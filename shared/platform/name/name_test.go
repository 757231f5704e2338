package name_test

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"headcount/shared/platform/name"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	os.Exit(m.Run())
}

func TestAnIDIsWhatTheContractSays(t *testing.T) {
	rule := regexp.MustCompile(`\A[A-Za-z0-9][A-Za-z0-9_.-]{0,63}\z`)
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.OneOf(rapid.String(), rapid.StringMatching(`[aZ9_.#:-]{0,3}`),
			rapid.StringMatching(`[aZ9]{63,66}`)).Draw(t, "id")
		if err := name.CheckID("id", id); (err == nil) != rule.MatchString(id) {
			t.Fatalf("%q: %v", id, err)
		}
	})
}

func TestEverySpellingOfAKeyGivesTheSameKey(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.StringN(0, 20, -1), rapid.StringMatching(`[é한]{165,260}`),
			rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) })).Draw(t, "text")
		valid := text != "" && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl) &&
			len(norm.NFC.String(text)) <= 512
		key, err := name.Key(text)
		if (err == nil) != valid {
			t.Fatalf("%q: %v", text, err)
		}
		for _, spelling := range []string{key, norm.NFD.String(text)} {
			if again, _ := name.Key(spelling); again != key {
				t.Fatalf("%+q gives %+q, and %+q gives %+q", text, key, spelling, again)
			}
		}
	})
}
