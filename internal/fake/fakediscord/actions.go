package fakediscord

import (
	"net/http"
	"strings"
	"unicode/utf8"
)

// The methods here need the lock.

func (*Server) getUser(c call) response {
	if _, known := number(c.PathValue("user"), firstUser); !known {
		return failure(http.StatusNotFound, 10013, "Unknown User")
	}
	return ok(user(c.PathValue("user")))
}

// addReaction takes a Unicode emoji, or a custom one as name:id.
func (s *Server) addReaction(c call, ch *channel) response {
	switch emoji := c.PathValue("emoji"); {
	case s.find(ch.id, c.PathValue("message")) == nil:
		return unknownMessage()
	case utf8.RuneCountInString(emoji) == len(emoji) && !strings.Contains(emoji, ":"):
		return failure(http.StatusBadRequest, 10014, "Unknown Emoji")
	}
	return noContent()
}
