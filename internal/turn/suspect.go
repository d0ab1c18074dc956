package turn

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/spool-bot/spool/internal/store"
)

// A suspect is a turn that was running at several crashes without taking a step. Its run until its next step is a trial,
// and a crash during a trial is a strike. Each strike makes the next trial stricter, while the other turns go on.
// Only the last trial excludes them, so that no turn is failed for a crash that another has caused.
const (
	// suspectAfter is the crashes without a step that make a turn a suspect.
	suspectAfter = 3
	// suspectsAtOnce is the most suspects without a strike that are tried side by side.
	suspectsAtOnce = 8
	// aloneAfter is the strikes after which a suspect is tried with no other turn at work. One more fails it.
	aloneAfter = 2
	// drainPatience is how long new turns are held back for the running ones to end, ahead of a trial alone.
	drainPatience = 3 * time.Second
	// drainRetry is how long turns start freely after that has not been enough.
	drainRetry = 20 * time.Second
)

// countStrike adds the strike of a trial that a crash has ended. The turn's next commit stores it.
func countStrike(t *store.Turn) {
	if t.TriedAt > 0 && t.Crashes > t.TriedAt {
		t.Strikes++
	}
	t.TriedAt = 0
}

func guilty(t *store.Turn) bool { return t.Strikes > aloneAfter }

func needsTrial(t *store.Turn) bool { return t.Crashes >= suspectAfter && !guilty(t) }

// places decides which of the claimed turns may work at the same time.
type places struct {
	working, trials       *semaphore.Weighted
	allWorking, allTrials int64
}

func newPlaces(turns int64) *places {
	// Trials leave at least half of the places to the other turns.
	trials := min(suspectsAtOnce, max(turns/2, 1))
	return &places{working: semaphore.NewWeighted(turns), trials: semaphore.NewWeighted(trials), allWorking: turns, allTrials: trials}
}

// take waits until a turn may work. Unless it fails, the turn holds one place, which leave frees.
// A suspect holds more until it calls endTrial, which is nil for other turns and may be called repeatedly.
func (p *places) take(ctx context.Context, t *store.Turn) (endTrial func(), err error) {
	if !needsTrial(t) {
		return nil, p.working.Acquire(ctx, 1)
	}
	if t.Strikes == aloneAfter {
		return sync.OnceFunc(func() { p.working.Release(p.allWorking - 1) }), p.takeAll(ctx)
	}
	share := int64(1)
	if t.Strikes > 0 {
		share = p.allTrials
	}
	if err := p.trials.Acquire(ctx, share); err != nil {
		return nil, err
	}
	if err := p.working.Acquire(ctx, 1); err != nil {
		p.trials.Release(share)
		return nil, err
	}
	return sync.OnceFunc(func() { p.trials.Release(share) }), nil
}

// takeAll waits until no turn is at work. A long turn delays it, and not the turns that come meanwhile.
func (p *places) takeAll(ctx context.Context) error {
	for {
		draining, cancel := context.WithTimeout(ctx, drainPatience)
		err := p.working.Acquire(draining, p.allWorking)
		cancel()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(drainRetry):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *places) leave() { p.working.Release(1) }

// beginTrial stores that a suspect is at work, so that a crash from now on is a strike.
func (u *run) beginTrial() error {
	if u.endTrial == nil {
		return nil
	}
	u.log(slog.LevelWarn, "trying a turn that was running at several crashes", "crashes", u.claim.Crashes, "strikes", u.claim.Strikes, "alone", u.claim.Strikes == aloneAfter)
	u.claim.TriedAt = u.claim.Crashes
	return u.commit(u.Queue.Record)
}
