package pages

import (
	"net/http"
	"testing"
)

func TestTheEmbedScriptIsAtMost5KBUncompressed(t *testing.T) {
	reply := get("/embed.js", "")
	if reply.Code != http.StatusOK || reply.Header().Get("Content-Encoding") != "" || reply.Body.Len() > 5000 {
		t.Errorf("got status %d and %d bytes, want 200 and at most 5,000", reply.Code, reply.Body.Len())
	}
}
