package daemontest

import (
	"context"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/store"
)

// panicking is a store that panics once in one of its methods.
type panicking struct {
	store.Store
	method string
	armed  chan struct{}
}

func (p panicking) enter(method string) {
	if method != p.method {
		return
	}
	select {
	case <-p.armed:
		panic("on purpose")
	default:
	}
}

func (p panicking) Span(ctx context.Context, thread chat.ThreadID) (memory.Span, error) {
	p.enter("Span")
	return p.Store.Span(ctx, thread)
}

func (p panicking) Finish(ctx context.Context, c store.Claim, progress store.Progress, end store.Ending) error {
	p.enter("Finish")
	return p.Store.Finish(ctx, c, progress, end)
}

func TestPanicCostsOneTurnAndIsLoggedAndCounted(t *testing.T) {
	t.Parallel()
	for _, method := range []string{"Span", "Finish"} {
		t.Run(method, func(t *testing.T) {
			onOne(t, func(w *world) {
				armed := make(chan struct{}, 1)
				w.wrap = func(st store.Store) store.Store { return panicking{st, method, armed} }
				w.start(setup{top: metricsListener})
				armed <- struct{}{}
				w.tell(fake.DM(1), "apple")
				w.see(fake.DM(1), "something went wrong on my side")
				w.ask(fake.DM(1), "berry")
				if !strings.Contains(w.log.String(), "panicking."+method) {
					t.Error("the log lacks the stack")
				}
				w.wantMetrics(map[string]float64{`spool_panics_total{site="turn"}`: 1, `spool_panics_total{site="post"}`: 0})
			})
		})
	}
}
