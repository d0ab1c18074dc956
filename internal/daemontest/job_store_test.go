package daemontest

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/store"
)

// fullForCalls is a store that refuses the first arrivals that tools commit.
type fullForCalls struct {
	store.Store
	refusals *atomic.Int64
}

func (s fullForCalls) Accept(ctx context.Context, a chat.Arrival) error {
	if strings.HasPrefix(a.Key, "call:") && s.refusals.Add(-1) >= 0 {
		return errTripped
	}
	return s.Store.Accept(ctx, a)
}

func TestJobStartWaitsOutAFullDisk(t *testing.T) {
	onOne(t, func(w *world) {
		var refusals atomic.Int64
		refusals.Store(2)
		w.wrap = func(st store.Store) store.Store { return fullForCalls{st, &refusals} }
		gate, open := w.newLatch()
		at := fake.DM(1)
		w.startTeam(teamJobs("", ""), teamRefunding(gate))
		w.teamStartJob(at)
		w.logged("the turn waits until it can")
		open()
		w.see(at, `"output":"Billed."`)
		w.shown(at, errTripped.Error(), 0)
	})
}
