package fair_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/spool-bot/spool/internal/fair"
)

// pool records the order in which a semaphore serves people.
type pool struct {
	*fair.Semaphore
	mu       sync.Mutex
	served   []string
	releases []func()
}

// ask returns once the request has been served or waits.
func (p *pool) ask(ctx context.Context, person string, weight int64) {
	go func() {
		release, err := p.Acquire(fair.WithPerson(ctx, person), weight)
		if err != nil {
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.served = append(p.served, person)
		p.releases = append(p.releases, release)
	}()
	synctest.Wait()
}

// release ends the request that was served in the given place.
func (p *pool) release(place int) {
	p.mu.Lock()
	release := p.releases[place]
	p.mu.Unlock()
	release()
	synctest.Wait()
}

func (p *pool) expect(t *testing.T, want string) {
	t.Helper()
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	if got := strings.Join(p.served, ","); got != want {
		t.Errorf("served %q, want %q", got, want)
	}
}

func TestPeopleTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &pool{Semaphore: fair.NewSemaphore(1, 1)}
		for _, person := range []string{"a", "a", "a", "a", "b", "b", "c"} {
			p.ask(t.Context(), person, 1)
		}
		for place := range 6 {
			p.release(place)
		}
		p.expect(t, "a,a,b,c,a,b,a")
	})
}

func TestWhoeverHoldsLeastIsServedFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &pool{Semaphore: fair.NewSemaphore(4, 4)}
		for _, person := range []string{"a", "a", "a", "b", "a", "b"} {
			p.ask(t.Context(), person, 1)
		}
		p.release(0)
		p.release(0)
		p.expect(t, "a,a,a,b,b")
	})
}

func TestOnePersonLeavesRoomForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &pool{Semaphore: fair.NewSemaphore(4, fair.Share[int64](4))}
		for _, person := range []string{"a", "a", "a", "a", "b"} {
			p.ask(t.Context(), person, 1)
		}
		p.expect(t, "a,a,a,b")
	})
}

func TestWorkForNobodyMayTakeEverything(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &pool{Semaphore: fair.NewSemaphore(2, 1)}
		p.ask(t.Context(), "", 1)
		p.ask(t.Context(), "", 1)
		p.expect(t, ",")
	})
}

func TestALargeRequestKeepsItsPlaceUntilItIsWithdrawn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &pool{Semaphore: fair.NewSemaphore(4, 3)}
		impatient, withdraw := context.WithCancel(t.Context())
		p.ask(t.Context(), "a", 1)
		p.ask(impatient, "b", 4)
		p.ask(t.Context(), "c", 1)
		p.ask(t.Context(), "d", 9)
		p.expect(t, "a")
		withdraw()
		p.expect(t, "a,c")
		p.release(0)
		p.release(1)
		p.expect(t, "a,c,d")
	})
}

func TestAWeightIsGivenBackInParts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &pool{Semaphore: fair.NewSemaphore(4, 4)}
		keep, err := p.Hold(t.Context(), 4)
		if err != nil {
			t.Fatal(err)
		}
		p.ask(t.Context(), "a", 3)
		p.ask(t.Context(), "b", 1)
		keep(1)
		p.expect(t, "a")
		keep(0)
		p.expect(t, "a,b")
	})
}
