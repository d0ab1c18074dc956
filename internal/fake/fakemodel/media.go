package fakemodel

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
)

const oggHeader = "OggS\x00\x02\x00\x00"

// Picture returns a PNG of a size.
func Picture(width, height int) []byte {
	var out bytes.Buffer
	_ = png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height)))
	return out.Bytes()
}

// Recording returns what passes for an Ogg file in which the server hears, or speaks, some words.
func Recording(words string) []byte { return []byte(oggHeader + words) }

// MediaRequest is one request to transcribe, speak or draw.
type MediaRequest struct {
	// Path is what follows the base URL, as in "/audio/speech".
	Path   string
	Fields map[string]any
	// FileName, FileType and File are those of an upload.
	FileName, FileType string
	File               []byte
}

// MediaRequests returns those so far, oldest first.
func (s *Server) MediaRequests() []MediaRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.media)
}

// ScriptMedia has f see each such request from now on. Of its reply, Wait and Status
// count. Text is then the error's message, and without a status the link to the image.
func (s *Server) ScriptMedia(f func(MediaRequest) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mediaScript = f
}

func (s *Server) serveMedia(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+Key {
		refuse(w, http.StatusUnauthorized, "Incorrect API key provided.")
		return
	}
	req, err := parseMedia(r)
	if err != nil {
		s.t.Errorf("a strict provider would refuse this request to %s: %v", req.Path, err)
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	s.mu.Lock()
	s.media = append(s.media, req)
	script := s.mediaScript
	s.mu.Unlock()
	s.Changed()
	var reply Reply
	if script != nil {
		reply = script(req)
	}
	switch answer := json.NewEncoder(w); {
	case !await(r, reply.Wait):
	case reply.Status != 0:
		refuse(w, reply.Status, reply.Text)
	case req.Path == "/audio/transcriptions":
		_ = answer.Encode(object{"text": strings.TrimPrefix(string(req.File), oggHeader), "usage": object{"type": "duration", "seconds": 120}})
	case req.Path == "/audio/speech":
		_, _ = w.Write(Recording(fmt.Sprint(req.Fields["input"])))
	case reply.Text != "":
		_ = answer.Encode(object{"data": []object{{"url": reply.Text}}})
	default:
		_ = answer.Encode(object{"data": []object{{"b64_json": Picture(7, 7)}}, "usage": object{"input_tokens": 10, "output_tokens": 4000}})
	}
}

func parseMedia(r *http.Request) (MediaRequest, error) {
	req := MediaRequest{Path: strings.TrimPrefix(r.URL.Path, "/v1"), Fields: object{}}
	rule, known := map[string]struct {
		fields, endings []string
		upload          string
	}{
		"/audio/transcriptions": {[]string{"model"}, []string{".flac", ".mp3", ".mp4", ".m4a", ".ogg", ".wav", ".webm"}, "file"},
		"/audio/speech":         {fields: []string{"model", "input", "voice"}},
		"/images/generations":   {fields: []string{"model", "prompt"}},
		"/images/edits":         {[]string{"model", "prompt"}, []string{".png", ".jpg", ".webp"}, "image"},
	}[req.Path]
	if !known {
		return req, errors.New("there is no such endpoint")
	}
	if rule.upload == "" {
		if err := json.NewDecoder(r.Body).Decode(&req.Fields); err != nil {
			return req, err
		}
	} else {
		file, header, err := r.FormFile(rule.upload)
		if err != nil {
			return req, err
		}
		defer file.Close()
		req.FileName, req.FileType = header.Filename, header.Header.Get("Content-Type")
		req.File, err = io.ReadAll(file)
		if err != nil || !slices.Contains(rule.endings, path.Ext(req.FileName)) {
			return req, fmt.Errorf("the format of %q is not supported", req.FileName)
		}
		for name := range r.PostForm {
			req.Fields[name] = r.PostForm.Get(name)
		}
	}
	for _, name := range rule.fields {
		if text, _ := req.Fields[name].(string); text == "" {
			return req, errors.New(name + " is missing")
		}
	}
	return req, nil
}

// Images returns those of the whole request, in order.
func (r Request) Images() (images [][]byte) {
	for _, m := range r.Messages {
		images = append(images, m.Images...)
	}
	return images
}

// UnmarshalJSON takes content as a string or, from a user, as parts. An image must be of the type that it claims.
func (m *Message) UnmarshalJSON(data []byte) error {
	type plain Message
	wire := struct {
		plain
		Content json.RawMessage
	}{Content: json.RawMessage("null")}
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	*m = Message(wire.plain)
	if m.Role != "user" || !bytes.HasPrefix(wire.Content, []byte("[")) {
		return json.Unmarshal(wire.Content, &m.Content)
	}
	var parts []struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}
	if err := json.Unmarshal(wire.Content, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		m.Content += part.Text
		if part.Type == "text" {
			continue
		}
		claimed, encoded, _ := strings.Cut(part.Image.URL, ";base64,")
		picture, err := base64.StdEncoding.DecodeString(encoded)
		if part.Type != "image_url" || err != nil || !strings.HasPrefix(claimed, "data:image/") || claimed != "data:"+http.DetectContentType(picture) {
			return errors.New("a part is neither text nor a valid image")
		}
		m.Images = append(m.Images, picture)
	}
	return nil
}
