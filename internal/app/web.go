package app

import (
	"context"
	"iter"
	"log/slog"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/shell/web"
)

// NewWebServer returns the server of a config's web channels.
func NewWebServer(cfg *config.Config, st store.Store, log *slog.Logger) *web.Server {
	return web.New(cfg, webStore{st, st.State()}, log)
}

// webStore implements [web.Store].
type webStore struct {
	store.Store
	store.State
}

func (s webStore) Turn(ctx context.Context, id chat.TurnID) (*web.Turn, error) {
	trace, err := s.Store.Turn(ctx, id)
	if trace == nil || err != nil {
		return nil, err
	}
	return webTurn(*trace), nil
}

func (s webStore) Turns(ctx context.Context, thread chat.ThreadID) iter.Seq2[*web.Turn, error] {
	return func(yield func(*web.Turn, error) bool) {
		for trace, err := range s.Store.Turns(ctx, thread) {
			if !yield(webTurn(trace), err) {
				return
			}
		}
	}
}

func webTurn(t store.Trace) *web.Turn {
	turn := &web.Turn{Request: t.Request, Approvals: t.Approvals, Outcome: string(t.Outcome), Ended: t.Ended, Reply: t.Reply, Files: t.Files}
	if t.Outcome == store.Joined {
		turn.JoinedTo = chat.TurnID(t.Detail)
	}
	for _, step := range t.Steps {
		if step.Call != nil && step.Call.Outcome == journal.Unknown {
			turn.Unknown = append(turn.Unknown, step.Call.Tool)
		}
	}
	return turn
}
