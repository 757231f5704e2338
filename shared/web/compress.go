package web

import (
	"net/http"

	"github.com/klauspost/compress/gzhttp"
)

// compressingMux gzips each route's replies of 1 KiB or more, for callers that accept it.
type compressingMux struct {
	*http.ServeMux
	compress func(http.Handler) http.HandlerFunc
	// uncompressed holds the patterns of the routes with a SmallReply.
	uncompressed map[string]bool
}

func newCompressingMux() compressingMux {
	compress, err := gzhttp.NewWrapper(gzhttp.EnableZstd(false))
	if err != nil {
		panic(err) // The options are constants.
	}
	return compressingMux{ServeMux: http.NewServeMux(), compress: compress, uncompressed: map[string]bool{}}
}

func (m compressingMux) HandleFunc(pattern string, handler func(http.ResponseWriter, *http.Request)) {
	if !m.uncompressed[pattern] {
		handler = m.compress(http.HandlerFunc(handler))
	}
	m.ServeMux.HandleFunc(pattern, handler)
}
