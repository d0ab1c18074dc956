package fakemodel

import (
	"encoding/json"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"
)

// Embeddings is an embedding model. Texts are alike as far as they share words.
// It counts a token for each word.
type Embeddings struct {
	server *httptest.Server

	mu         sync.Mutex
	script     func(inputs []string) Reply
	dimensions int
	embedded   []string
}

// NewEmbeddings starts a server that lasts as long as the test.
func NewEmbeddings(t testing.TB) *Embeddings {
	e := &Embeddings{script: func([]string) Reply { return Reply{} }, dimensions: 255}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/embeddings", e.embed)
	e.server = httptest.NewServer(mux)
	t.Cleanup(e.server.Close)
	return e
}

// URL returns the model's base_url.
func (e *Embeddings) URL() string { return e.server.URL + "/v1" }

// Script has f see each request from now on. Of its reply, Wait and Status with Text count.
func (e *Embeddings) Script(f func(inputs []string) Reply) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.script = f
}

// SetDimensions sets the length of vectors from now on.
func (e *Embeddings) SetDimensions(n int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.dimensions = n
}

// Take returns the texts that were embedded since it was last called.
func (e *Embeddings) Take() (texts []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	texts, e.embedded = e.embedded, nil
	return texts
}

func (e *Embeddings) embed(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Model string
		Input []string
	}
	e.mu.Lock()
	script, dimensions := e.script, e.dimensions
	e.mu.Unlock()
	if r.Header.Get("Authorization") != "Bearer "+Key {
		refuse(w, http.StatusUnauthorized, "Incorrect API key provided.")
		return
	} else if json.NewDecoder(r.Body).Decode(&req) != nil || req.Model == "" || len(req.Input) == 0 || slices.Contains(req.Input, "") {
		refuse(w, http.StatusBadRequest, "A model and inputs are required.")
		return
	}
	if reply := script(req.Input); !await(r, reply.Wait) {
		return
	} else if reply.Status != 0 {
		refuse(w, reply.Status, reply.Text)
		return
	}
	var data []object
	tokens := 0
	for i, text := range slices.Backward(req.Input) { // The index alone gives the order.
		vector := make([]float32, dimensions)
		for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
			vector[int(crc32.ChecksumIEEE([]byte(word)))%dimensions]++
			tokens++
		}
		data = append(data, object{"index": i, "embedding": vector})
	}
	e.mu.Lock()
	e.embedded = append(e.embedded, req.Input...)
	e.mu.Unlock()
	_ = json.NewEncoder(w).Encode(object{"data": data, "usage": object{"prompt_tokens": tokens}})
}
