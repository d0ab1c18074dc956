package inspect

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/internal/store"
)

// exported is a dossier, with what the store keeps apart from it.
type exported struct {
	dossier
	Results     []result        `json:"results,omitempty"`
	Undelivered []store.Refusal `json:"undelivered,omitempty"`
}

// result is the whole of one that was cut in the journal.
type result struct {
	Turn  chat.TurnID  `json:"turn"`
	Path  journal.Path `json:"path"`
	Whole string       `json:"whole"`
}

func (s *session) export(ctx context.Context) error {
	refusals := map[chat.ThreadID][]store.Refusal{}
	for r, err := range s.store.Undelivered(ctx) {
		if err != nil {
			return err
		}
		if id := r.To.ThreadID(); s.Thread == "" || s.Thread == id {
			refusals[id] = append(refusals[id], r)
		}
	}
	return s.eachThread(ctx, func(d dossier) error {
		results, err := s.results(ctx, d)
		if err != nil {
			return err
		}
		undelivered := slices.DeleteFunc(refusals[d.Thread], func(r store.Refusal) bool {
			return s.User != "" && !slices.ContainsFunc(d.Turns, func(t store.Trace) bool { return t.ID == r.Turn })
		})
		return json.NewEncoder(s.out).Encode(exported{d, results, undelivered})
	})
}

func (s *session) results(ctx context.Context, d dossier) (results []result, err error) {
	for _, turn := range d.Turns {
		for _, step := range turn.Steps {
			if step.Call == nil {
				continue
			}
			call, err := s.store.Result(ctx, d.Thread, turn.ID, step.Path)
			if err != nil {
				return nil, err
			}
			if call != nil {
				results = append(results, result{turn.ID, step.Path, call.Whole})
			}
		}
	}
	return results, nil
}
