package web

import (
	"io/fs"
	"net/http"
)

// ServeOperator serves the API, under /v1/, to the operator in the console's channel, which the
// config must have. Whoever calls it has checked who sent the request, and from which site.
func (s *Server) ServeOperator(w http.ResponseWriter, r *http.Request) {
	serve(s.operatorMux, w, r)
}

// PageFiles returns the scripts and styles of the chat page, in the folder page, for another page to show a chat with.
func PageFiles() fs.FS { return pageFiles }
