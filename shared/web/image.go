package web

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// drawMistakes turns the refusal of a wrong address into an image, whichever check it came from. An <img> shows no
// problem document, and an image proxy passes on nothing but a 200.
func (route Route) drawMistakes(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	// A program, and a person who opens the address, ask for more than an image.
	if accept := r.Header.Get("Accept"); !strings.HasPrefix(accept, "image/") || strings.Contains(accept, "json") {
		next(ctx)
		return
	}
	held := &heldMistake{ResponseWriter: w}
	next(humago.NewContext(ctx.Operation(), r, held))
	if held.refused {
		var problem Problem
		_ = json.Unmarshal(held.body, &problem) // This package has just written it.
		route.DrawMistake(w, strings.TrimSuffix(problem.Detail, sendAgain))
	}
}

// heldMistake keeps back a 400 or a 422, and passes any other reply on.
type heldMistake struct {
	http.ResponseWriter
	refused bool
	body    []byte
}

func (h *heldMistake) WriteHeader(status int) {
	if h.refused = status == http.StatusBadRequest || status == http.StatusUnprocessableEntity; !h.refused {
		h.ResponseWriter.WriteHeader(status)
	}
}

func (h *heldMistake) Write(p []byte) (int, error) {
	if !h.refused {
		return h.ResponseWriter.Write(p)
	}
	h.body = append(h.body, p...)
	return len(p), nil
}
