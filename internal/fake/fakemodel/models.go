package fakemodel

import (
	"encoding/json"
	"net/http"
)

// Listed is an entry of the server's list of models.
type Listed struct {
	ID      string `json:"id"`
	Created int64  `json:"created"`
	// Shutdown is a day, as in 2026-12-11.
	Shutdown string `json:"shutdown_date,omitempty"`
}

// List sets the models that the server lists from now on. Without any, it cannot list.
func (s *Server) List(models ...Listed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed = models
}

func (s *Server) serveList(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	listed := s.listed
	s.mu.Unlock()
	switch {
	case listed == nil:
		http.NotFound(w, r)
	case r.Header.Get("Authorization") != "Bearer "+Key:
		refuse(w, http.StatusUnauthorized, "Incorrect API key provided.")
	default:
		_ = json.NewEncoder(w).Encode(object{"object": "list", "data": listed})
	}
}
