// Package fakemodel is a strict OpenAI-compatible server on loopback, for tests.
package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/spool-bot/spool/internal/fake"
)

// Key is the API key that the server takes. Any other gets a 401.
const Key = "sk-fake-model-key-4f9a1c"

// Call is a tool call to make, with its arguments as the model would write them.
type Call struct{ Name, Args string }

// Reply is what the server does with a request.
type Reply struct {
	Text  string
	Calls []Call
	// Status, if set, is an HTTP error, with Text as its message.
	Status int
	// Finish replaces the finish reason, as with "length".
	Finish string
	// Events, if set, is the whole stream. Each is sent as it is, followed by an empty line.
	Events []string
	// Wait, if set, holds back the first byte until it is closed.
	Wait <-chan struct{}
	// Pause, if set, holds back Rest until it is closed. Text, or Events, is flushed before.
	Pause <-chan struct{}
	Rest  string
}

// Server is the model. Its signal fires on each request, before the script sees it.
type Server struct {
	fake.Signal
	t      testing.TB
	server *httptest.Server
	calls  atomic.Int64

	mu       sync.Mutex
	script   func(Request) Reply
	requests []Request
	listed   []Listed

	mediaScript func(MediaRequest) Reply
	media       []MediaRequest
}

// New starts a server that lasts as long as the test, and fails it on a request
// that a strict provider would refuse. Until it has a script it echoes.
func New(t testing.TB) *Server {
	s := &Server{t: t, script: func(r Request) Reply { return Reply{Text: "echo: " + r.Input()} }}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.complete)
	mux.HandleFunc("GET /v1/models", s.serveList)
	mux.HandleFunc("POST /v1/responses", s.complete)
	mux.HandleFunc("POST /v1/audio/", s.serveMedia)
	mux.HandleFunc("POST /v1/images/", s.serveMedia)
	s.server = httptest.NewServer(mux)
	t.Cleanup(func() {
		s.server.CloseClientConnections()
		s.server.Close()
	})
	return s
}

// URL returns the model's base_url.
func (s *Server) URL() string { return s.server.URL + "/v1" }

// Script has f answer every request from now on. It may run concurrently.
func (s *Server) Script(f func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = f
}

// Requests returns the valid requests so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

type object = map[string]any

func (s *Server) complete(w http.ResponseWriter, r *http.Request) {
	raw, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	if r.Header.Get("Authorization") != "Bearer "+Key {
		refuse(w, http.StatusUnauthorized, "Incorrect API key provided.")
		return
	}
	read := parse
	if r.URL.Path == "/v1/responses" {
		read = parseResponses
	}
	req, err := read(raw)
	if err != nil {
		s.t.Errorf("a strict provider would refuse this: %v\n%.2000s", err, raw)
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	s.mu.Lock()
	s.requests = append(s.requests, req)
	script := s.script
	s.mu.Unlock()
	s.Changed()

	switch reply := script(req); {
	case !await(r, reply.Wait):
	case reply.Status != 0:
		refuse(w, reply.Status, reply.Text)
	case req.Responses && reply.Events == nil:
		s.respond(w, req, reply)
	default:
		s.answer(w, r, req, reply)
	}
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request, req Request, reply Reply) {
	finish, rest := cmp.Or(reply.Finish, "stop"), object{"content": reply.Rest}
	var calls []object
	for i, c := range reply.Calls {
		id := fmt.Sprint("call_", s.calls.Add(1))
		calls = append(calls, object{"index": i, "id": id, "type": "function", "function": object{"name": c.Name, "arguments": c.Args}})
		finish, rest["tool_calls"] = cmp.Or(reply.Finish, "tool_calls"), calls
	}
	usage := object{"prompt_tokens": len(req.Raw) / 4, "completion_tokens": len(reply.Text+reply.Rest)/4 + 1}
	if !req.stream {
		rest["content"] = reply.Text + reply.Rest
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{"choices": []object{{"message": rest, "finish_reason": finish}}, "usage": usage})
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	send := func(chunk object) {
		data, _ := json.Marshal(chunk)
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	for _, event := range reply.Events {
		fmt.Fprintf(w, "%s\n\n", event)
	}
	if reply.Events == nil {
		send(object{"choices": []object{{"delta": object{"role": "assistant", "content": reply.Text}}}})
	}
	if reply.Pause != nil {
		_ = http.NewResponseController(w).Flush()
	}
	if !await(r, reply.Pause) || reply.Events != nil {
		return
	}
	send(object{"choices": []object{{"delta": rest, "finish_reason": finish}}})
	send(object{"choices": []object{}, "usage": usage})
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// await reports whether the gate opened, or was none, before the client went away.
func await(r *http.Request, gate <-chan struct{}) bool {
	if gate == nil {
		return true
	}
	select {
	case <-gate:
		return true
	case <-r.Context().Done():
		return false
	}
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"error": object{"message": message}})
}
