package pages

import (
	"net/http"

	"headcount/shared/web"
)

// AddConsole serves /console, and leads there from the root.
func AddConsole(s *web.Server) {
	s.HandleFile("GET /console", func(w http.ResponseWriter, r *http.Request) bool {
		return serve(w, r, "console.html", "no-cache")
	})
	s.HandleFile("GET /assets/console/{name}", func(w http.ResponseWriter, r *http.Request) bool {
		return serve(w, r, "assets/console/"+r.PathValue("name"), "no-cache")
	})
	s.HandleFile("GET /{$}", func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, "/console", http.StatusFound)
		return true
	})
}
