package web

import (
	"context"
	"io/fs"
	"net/http"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
)

// trustedCallerKey is the key under which a request's context holds a caller who needs no token.
type trustedCallerKey struct{}

// ServeOperator serves the API, under /v1/, to the operator in the console's channel, which the
// config must have. Whoever calls it has checked who sent the request, and from which site.
func (s *Server) ServeOperator(w http.ResponseWriter, r *http.Request) {
	operator := caller{
		channel: s.channels[config.ConsoleChannel],
		Sender:  chat.Sender{Channel: config.ConsoleChannel, ID: config.ConsoleOperator},
	}
	s.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), trustedCallerKey{}, operator)))
}

// PageFiles returns the scripts and styles of the chat page, in the folder page, for another page to show a chat with.
func PageFiles() fs.FS { return pageFiles }
