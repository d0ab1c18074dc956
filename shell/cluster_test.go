package shell

import (
	"log/slog"
	"testing"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store/postgres"
	"github.com/spool-bot/spool/internal/store/postgres/pgtest"
)

// twoNodes returns what each of two nodes has of one channel's limits.
func twoNodes(t *testing.T) (nodes [2]sharedLimits) {
	url := pgtest.URL(t)
	for i := range nodes {
		st, err := postgres.Open(t.Context(), postgres.Options{URL: url, Lease: time.Hour, Log: slog.New(slog.DiscardHandler)})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = st.Close() })
		nodes[i] = sharedLimits{cluster: st}.within("c")
	}
	return nodes
}

func TestNodesShareALimitAndItsRefunds(t *testing.T) {
	nodes, ctx := twoNodes(t), t.Context()
	a, b := newLimiters(nodes[0], time.Hour, 2), newLimiters(nodes[1], time.Hour, 2)
	refund := a.take(ctx, "ann", time.Now())
	if refund == nil || !b.allow(ctx, "ann") || a.allow(ctx, "ann") || b.allow(ctx, "ann") || !b.allow(ctx, "bob") {
		t.Fatal("two events of one key must pass, on whichever nodes, and no more")
	}
	refund()
	if !b.allow(ctx, "ann") {
		t.Error("a refund on one node leaves no room on the other")
	}
}

func TestNodesSharePacingAndRetryAfter(t *testing.T) {
	nodes, ctx := twoNodes(t), t.Context()
	a, b := newPacer(nodes[0], Traits{SharedPace: time.Hour}), newPacer(nodes[1], Traits{SharedPace: time.Hour})
	busy, limited, free := chat.Address{Chat: "busy"}, chat.Address{Chat: "limited"}, chat.Address{Chat: "free"}
	for _, p := range []*pacer{a, b, a} {
		if err := p.wait(ctx, busy); err != nil {
			t.Fatal(err)
		}
	}
	if wait, _ := b.shared.book(ctx, "busy"); wait.Round(time.Hour) != time.Hour || b.spare(ctx, busy) {
		t.Errorf("after a burst over both nodes, the next write waits %v", wait)
	}
	a.heed(ctx, limited, retryAfter(time.Hour, false))
	if b.held(ctx, limited) <= 0 || !b.spare(ctx, free) {
		t.Error("a retry-after must hold on the other node, for its chat alone")
	}
	a.heed(ctx, limited, retryAfter(time.Hour, true))
	if b.held(ctx, free) <= 0 {
		t.Error("a retry-after for all chats does not hold on the other node")
	}
}
