package daemontest

import (
	"testing"

	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

// suspects is a world whose daemon is killed again and again.
type suspects struct {
	*world
	wire *tripwire
}

func (s *suspects) awaitCalls(word string, n int) {
	s.Helper()
	s.model.Await(s, word+" is tried", func() bool { return len(s.requests(word)) >= n })
}

func (s *suspects) restart() {
	s.Helper()
	s.wire.kill(s.world)
	s.wire = s.tripwire()
	s.resume()
}

// newSuspects leaves the turns "poison" and "innocent" running for the third time. The model answers neither.
func newSuspects(w *world, top string) *suspects {
	s := &suspects{w, w.tripwire()}
	w.model.Script(inSteps(neverReplying()))
	w.start(setup{top: top})
	w.tell(fake.DM(1), "poison")
	w.tell(fake.DM(2), "innocent")
	for run := 1; run <= 3; run++ {
		if run > 1 {
			s.restart()
		}
		s.awaitCalls("poison", run)
		s.awaitCalls("innocent", run)
	}
	return s
}

func TestPoisonTurnIsFoundWhileTheOthersFlow(t *testing.T) {
	onOne(t, func(w *world) {
		s := newSuspects(w, "")
		w.model.Script(onWord("poison", inSteps(neverReplying())))
		for i, newcomer := range []string{"apple", "berry"} {
			s.restart()
			s.awaitCalls("poison", 4+i)
			w.ask(fake.DM(3), newcomer)
			w.see(fake.DM(2), "echo: innocent")
			w.drain()
		}

		// Only a crash that no other turn can have caused fails it.
		s.restart()
		s.awaitCalls("poison", 6)
		w.tell(fake.DM(3), "cherry")
		w.askStatus(fake.DM(3))
		if len(w.requests("cherry")) > 0 {
			t.Error("another turn ran beside the last trial")
		}
		s.restart()
		w.see(fake.DM(1), "I crashed each time")
		w.see(fake.DM(3), "echo: cherry")
		w.ask(fake.DM(1), "damson")
		if n := len(w.requests("poison")); n != 6 {
			t.Errorf("the poison was tried %d times, want 6", n)
		}
	})
}

func TestPoisonSuspectsThatWaitTakeNoPlaceAndCanBeStopped(t *testing.T) {
	onOne(t, func(w *world) {
		s := newSuspects(w, "limits: {turns: 2}")
		w.model.Script(func(r fakemodel.Request) fakemodel.Reply {
			if r.Has("apple") {
				return fakemodel.Reply{Text: "apple"}
			}
			return neverReplying()
		})
		s.restart()
		w.ask(fake.DM(3), "apple")
		if n := len(w.requests("poison")) + len(w.requests("innocent")); n > 7 {
			t.Errorf("the suspects were tried %d times, want only one of them a fourth time", n)
		}
		for _, place := range []fake.Place{fake.DM(1), fake.DM(2)} {
			w.tell(place, "/stop")
			w.see(place, "Stopped")
		}
	})
}
