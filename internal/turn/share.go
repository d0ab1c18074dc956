package turn

import (
	"context"
	"sync"

	"github.com/spool-bot/spool/internal/fair"
)

// maxSetAside bounds the claimed turns that wait in memory because their askers have their share.
const maxSetAside = 1000

// shares divides limits.turns among people. The store hands out turns in order of arrival, so the
// runner reaches a newcomer's by claiming those of a busy person ahead of it and setting them aside.
type shares struct {
	working *fair.Semaphore
	share   int

	mu       sync.Mutex
	counted  map[string]int // by person, the claims that count against the node's limit
	setAside int
}

func newShares(turns int64) *shares {
	share := fair.Share(turns)
	return &shares{working: fair.NewSemaphore(turns, share), share: int(share), counted: map[string]int{}}
}

// count notes a person's claim until done is called. It calls uncount once the claim
// no longer counts against the node's limit: at once if it is set aside, and otherwise in done.
func (s *shares) count(person string, uncount func()) (done func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counted[person] >= s.share && s.setAside < maxSetAside {
		s.setAside++
		uncount()
		return func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.setAside--
		}
	}
	s.counted[person]++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.counted[person]--
		if s.counted[person] == 0 {
			delete(s.counted, person)
		}
		uncount()
	}
}

// await waits until a person's turn may run. It reports false if accepting ends first, which leaves the turn to the next start.
// A turn that is interrupted meanwhile runs at once, as it has only to record that.
func (s *shares) await(turnCtx, accepting context.Context, person string) (release func(), run bool) {
	waiting, stopWaiting := context.WithCancel(fair.WithPerson(turnCtx, person))
	defer stopWaiting()
	defer context.AfterFunc(accepting, stopWaiting)()
	release, err := s.working.Acquire(waiting, 1)
	if err != nil {
		return func() {}, turnCtx.Err() != nil
	}
	return release, true
}
