package console

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/spool-bot/spool/internal/store"
)

const pageSize = 50

// page is a part of a list.
type page[T any] struct {
	Items []T `json:"items"`
	// Next, if there may be more, is the value of the parameter after that asks for it.
	Next string `json:"next,omitempty"`
	// Reached is how far back a search has looked.
	Reached time.Time `json:"reached,omitzero"`
}

// pageAfter answers with the page of a list that starts after the request's mark.
func pageAfter[T, V any](r *http.Request, list func(context.Context, store.Mark, int) ([]T, error), mark func(T) store.Mark, view func(T) V) (any, error) {
	var after store.Mark
	if text := r.URL.Query().Get("after"); text != "" && json.Unmarshal([]byte(text), &after) != nil {
		return nil, refusal(http.StatusBadRequest, "after must be the next of an earlier page.")
	}
	items, err := list(r.Context(), after, pageSize+1)
	p := page[V]{Items: []V{}}
	if len(items) > pageSize {
		items = items[:pageSize]
		next, _ := json.Marshal(mark(items[pageSize-1])) // Its time has been JSON before.
		p.Next = string(next)
	}
	for _, item := range items {
		p.Items = append(p.Items, view(item))
	}
	return p, err
}
