package pages

import (
	"encoding/json"
	"net/http"

	"github.com/skip2/go-qrcode"

	"headcount/shared/web"
	"headcount/shared/web/auth"
)

// maxLinkBytes is far more than a poll's link needs, and keeps its QR code coarse enough to scan.
const maxLinkBytes = 512

// AddConsole serves /console with its files, and leads there from the root.
func AddConsole(s *web.Server) {
	s.HandleFile("GET /console", func(w http.ResponseWriter, r *http.Request) bool {
		return serve(w, r, "console.html", "no-cache")
	})
	s.HandleFile("GET /console/qr", serveQRCode)
	s.HandleFile("GET /console/{$}", redirectTo("../console"))
	s.HandleFile("GET /{$}", redirectTo("console"))
}

// redirectTo leaves the address relative, so that it holds behind a path prefix. http.Redirect would make it absolute.
func redirectTo(address string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Location", address)
		w.WriteHeader(http.StatusFound)
		return true
	}
}

// serveQRCode answers with the modules of the QR code for ?link=, row by row and true for dark. The console sends the
// link because only the browser knows the service's public address. It needs a key, so that strangers cannot have
// codes made for links of their own.
func serveQRCode(w http.ResponseWriter, r *http.Request) bool {
	link := r.URL.Query().Get("link")
	if !web.From(r.Context()).May(auth.ReadStatus, "") || len(link) > maxLinkBytes {
		return false
	}
	code, err := qrcode.New(link, qrcode.Medium)
	if err != nil {
		return false
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(code.Bitmap()) // Only the caller's connection can fail.
	return true
}
