package backup

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"golang.org/x/text/encoding/unicode"

	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
)

func smallDump(t *testing.T) (string, []dynamo.Item) {
	var text bytes.Buffer
	w, err := beginFile(&text, time.Now())
	testbed.Must(t, err)
	var items []dynamo.Item
	for i, value := range []types.AttributeValue{
		dynamo.S("a\r\n\"글\"\u2028\x00"), dynamo.S(""), dynamo.N(int64(1<<62 + 1)), dynamo.Bool(false),
		&types.AttributeValueMemberB{Value: []byte{0, '\n', 255}},
	} {
		items = append(items, dynamo.Item{"pk": dynamo.S("p"), "sk": dynamo.S(fmt.Sprint(i)), "value": value})
		testbed.Must(t, w.writeItem(items[i]))
	}
	testbed.Must(t, w.end())
	return text.String(), items
}

func TestADumpGivesBackItsItemsHoweverItWasSavedAgain(t *testing.T) {
	text, want := smallDump(t)
	windows := strings.ReplaceAll(text, "\n", "\r\n") + " \r\n"
	powerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	testbed.Must(t, err)
	for _, copied := range []string{text, strings.TrimSpace(text), windows, "\ufeff" + windows, powerShell} {
		file, err := Check(strings.NewReader(copied))
		testbed.Must(t, err)
		var got []dynamo.Item
		for item, err := range file.items(1) {
			testbed.Must(t, err)
			got = append(got, item)
		}
		testbed.Equal(t, "items", got, want[1:])
	}
}

func TestADumpThatIsCutOrChangedAtAnyByteIsRefused(t *testing.T) {
	text, _ := smallDump(t)
	for at := range len(text) - 1 {
		if _, err := Check(strings.NewReader(text[:at])); err == nil {
			t.Errorf("the first %d bytes pass", at)
		}
		if _, err := Check(strings.NewReader(text[:at] + string(text[at]^1) + text[at+1:])); err == nil {
			t.Errorf("a change of byte %d passes", at)
		}
	}
}

func TestTheRefusalOfAFileNamesTheCause(t *testing.T) {
	text, _ := smallDump(t)
	lines := strings.SplitAfter(text, "\n")
	for file, want := range map[string]string{
		"":                                     "not a dump",
		"\x1f\x8b\x08":                         "unpack it",
		strings.Repeat("x", maxLineBytes+1):    "not a dump",
		strings.Join(lines[:3], ""):            "cut short",
		strings.Replace(text, lines[2], "", 1): "it has 4 items, and was written with 5",
		strings.Replace(text, "글", "말", 1):     "checksum",
		strings.Replace(text, `"version":1`, `"version":2`, 1): "it has format 2",
	} {
		_, err := Check(strings.NewReader(file))
		testbed.Contains(t, fmt.Sprint(err), want)
	}
}
