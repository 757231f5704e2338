package web

import (
	"net/http"
	"slices"
	"strings"
)

var (
	methods = []string{
		http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete,
	}
	varyByOrigin   = []string{"Origin"}
	exposedHeaders = []string{"Retry-After, Content-Disposition, ETag"}
)

func (s *Server) allows(origin string) bool {
	return slices.Contains(s.origins, origin) || slices.Contains(s.origins, "*")
}

// cors sets the CORS headers, which errors need too, and answers a preflight.
// It reports whether it has answered.
func (s *Server) cors(w http.ResponseWriter, r *http.Request) bool {
	header, origin := w.Header(), r.Header.Get("Origin")
	if len(s.origins) > 0 {
		header["Vary"] = varyByOrigin
	}
	allowed := origin != "" && s.allows(origin)
	if allowed {
		header.Set("Access-Control-Allow-Origin", origin)
		header["Access-Control-Expose-Headers"] = exposedHeaders
	}
	if r.Method != http.MethodOptions {
		return false
	}
	if allowed {
		header.Set("Access-Control-Allow-Methods", strings.Join(methods, ", "))
		header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Idempotency-Key, If-Match, If-None-Match")
		header.Set("Access-Control-Max-Age", "7200")
	}
	w.WriteHeader(http.StatusNoContent)
	return true
}
