// Package pages serves the console, the voting page and the embed script. They
// are plain files that call the same API as any other client.
package pages

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"

	"headcount/shared/web"
)

//go:embed files
var files embed.FS

// policy allows nothing inline and nothing from elsewhere. With trusted types
// required and none defined, no string can become markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// mediaTypes does not depend on the host's own table, as package mime does.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// AddVotingPage serves /p/{id}, and the assets of both pages.
func AddVotingPage(s *web.Server) {
	s.HandleFile("GET /p/{id}", func(w http.ResponseWriter, r *http.Request) bool {
		return serve(w, r, "vote.html", "no-cache")
	})
	s.HandleFile("GET /assets/{name}", func(w http.ResponseWriter, r *http.Request) bool {
		return serve(w, r, "assets/"+r.PathValue("name"), "no-cache")
	})
}

func serve(w http.ResponseWriter, r *http.Request, name, cacheControl string) bool {
	content, err := files.ReadFile("files/" + name)
	if err != nil {
		return false
	}
	etag := fmt.Sprintf(`"%.8x"`, sha256.Sum256(content))
	header := w.Header()
	header.Set("Content-Type", mediaTypes[path.Ext(name)])
	header.Set("Cache-Control", cacheControl)
	header.Set("ETag", etag)
	header.Set("Content-Security-Policy", policy)
	header.Set("Referrer-Policy", "no-referrer")
	if strings.Contains(r.Header.Get("If-None-Match"), etag) {
		w.WriteHeader(http.StatusNotModified)
	} else {
		_, _ = w.Write(content) // Only the caller's connection can fail.
	}
	return true
}
