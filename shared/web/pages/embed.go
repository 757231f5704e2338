package pages

import (
	"net/http"

	"headcount/shared/web"
)

// AddEmbedScript serves /embed.js, which browsers may keep for an hour.
func AddEmbedScript(s *web.Server) {
	s.HandleFile("GET /embed.js", func(w http.ResponseWriter, r *http.Request) bool {
		return serve(w, r, "embed.js", "public, max-age=3600")
	})
}
