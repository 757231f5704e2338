// Package pages serves the console, the voting page and the embed script, which call the same API as any other client.
//
// Their source is in src, and infra/bundle builds it into dist, which is all that the service holds.
package pages

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"

	"headcount/shared/web"
)

//go:embed dist
var files embed.FS

// policy allows nothing inline and nothing from elsewhere. With trusted types required and none defined, no string can
// become markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

// mediaTypes does not depend on the host's own table, as package mime does.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// serve answers with a file of dist, and reports whether there is one.
func serve(w http.ResponseWriter, r *http.Request, name, cacheControl string) bool {
	content, err := files.ReadFile("dist/" + name)
	if err != nil {
		return false
	}
	reply{name: name, content: content, cacheControl: cacheControl, policy: policy}.write(w, r)
	return true
}

// reply is a file, whose name gives its media type, and the headers that differ among files.
type reply struct {
	name                 string
	content              []byte
	cacheControl, policy string
}

func (f reply) write(w http.ResponseWriter, r *http.Request) {
	etag := `"` + fingerprint(f.content) + `"`
	header := w.Header()
	header.Set("Content-Type", mediaTypes[path.Ext(f.name)])
	header.Set("Cache-Control", f.cacheControl)
	header.Set("ETag", etag)
	header.Set("Content-Security-Policy", f.policy)
	header.Set("Referrer-Policy", "no-referrer")
	if web.NotModified(r, etag) {
		w.WriteHeader(http.StatusNotModified)
	} else {
		_, _ = w.Write(f.content) // Only the caller's connection can fail.
	}
}

func fingerprint(content []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(content)) }
