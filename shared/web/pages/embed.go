package pages

import (
	"net/http"

	"headcount/shared/web"
)

// AddEmbedScript serves /embed.js, which browsers may keep for an hour.
func AddEmbedScript(s *web.Server) {
	s.HandleFile("GET /embed.js", func(w http.ResponseWriter, r *http.Request) bool {
		// A browser fetches a tag with type="module" under CORS. The script is no secret, so any site may have it.
		w.Header().Set("Access-Control-Allow-Origin", "*")
		return serve(w, r, "embed.js", "public, max-age=3600")
	})
}
