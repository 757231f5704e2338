package agent_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"headcount/shared/counter/agent"
)

func TestAgentsAreToldApart(t *testing.T) {
	text, err := os.ReadFile("testdata/agents.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		want, header, _ := strings.Cut(strings.TrimSpace(line), " ")
		if want == "" || want == "#" {
			continue
		}
		got := "pc"
		switch a := agent.Of(http.Header{"User-Agent": {header}}); {
		case a.ImageProxy():
			got = "proxy"
		case a.Crawler():
			got = "crawler"
		case a.Mobile():
			got = "mobile"
		}
		if got != want {
			t.Errorf("%s is taken for %s, want %s", header, got, want)
		}
	}
}
