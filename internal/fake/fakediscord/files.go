package fakediscord

import (
	"fmt"
	"net/http"
	"strconv"
)

const maxUpload = 10 << 20

// attachments lists a message's files, with URLs under base. Only a message that
// is read by its id gets one, so that the URLs in events are as good as expired.
func (m *message) attachments(base string) []Object {
	list := []Object{}
	for n, f := range m.files {
		list = append(list, Object{"id": strconv.Itoa(n + 1), "filename": f.Name, "size": len(f.Data), "url": fmt.Sprintf("%s/attachments/%s/%d", base, m.id, n)})
	}
	return list
}

func (s *Server) serveAttachment(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.room.Violation("the token was sent to the CDN")
	}
	n, err := strconv.Atoi(r.PathValue("n"))
	var m *message
	s.locked(func() { m = s.said[r.PathValue("message")] })
	if err != nil || m == nil || n < 0 || n >= len(m.files) {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(m.files[n].Data)
}
