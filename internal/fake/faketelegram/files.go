package faketelegram

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/spool-bot/spool/internal/fake"
)

const maxDownload = 20 << 20

// Thumbnail is the content of every photo's smaller size.
const Thumbnail = "thumbnail"

// fileField returns the parameter in which a method such as sendPhoto takes its file.
func fileField(method string) string { return strings.ToLower(strings.TrimPrefix(method, "send")) }

func isPicture(data []byte) bool { return strings.HasPrefix(http.DetectContentType(data), "image/") }

// attach adds a file to the message with an id, as the apps would.
func (s *Server) attach(id string, m *message, f fake.File) {
	s.locked(func() { m.file = f.Data })
	file := Object{"file_id": "file" + id, "file_unique_id": id, "file_size": len(f.Data)}
	switch {
	case isPicture(f.Data):
		file["width"], file["height"] = 1280, 960
		m.body["photo"] = []Object{{"file_id": Thumbnail, "file_unique_id": Thumbnail, "file_size": len(Thumbnail), "width": 90, "height": 68}, file}
	case bytes.HasPrefix(f.Data, []byte("OggS")):
		file["duration"], file["mime_type"] = 1, "audio/ogg"
		m.body["voice"] = file
	default:
		file["file_name"] = f.Name
		m.body["document"] = file
	}
}

func (s *Server) file(id string) (data []byte, ok bool) {
	if id == Thumbnail {
		return []byte(Thumbnail), true
	}
	m := s.find(strings.TrimPrefix(id, "file"))
	if m != nil {
		s.locked(func() { data = m.file })
	}
	return data, m != nil
}

func (s *Server) getFile(r Request) (any, *refusal) {
	id := r.Params.Get("file_id")
	data, ok := s.file(id)
	switch {
	case !ok:
		return nil, badRequest("invalid file_id")
	case len(data) > maxDownload:
		return nil, badRequest("file is too big")
	}
	return Object{"file_id": id, "file_unique_id": id, "file_size": len(data), "file_path": "documents/" + id}, nil
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	data, ok := s.file(strings.TrimPrefix(r.URL.Path, "/file/bot"+Token+"/documents/"))
	if !ok {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(data)
}
