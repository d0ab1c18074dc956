package shell

import (
	"testing"
	"time"
)

func TestAStrangerIsToldOnceAnHourAcrossRestarts(t *testing.T) {
	onStage(t, Traits{}, func(s *stage) {
		for range 6 {
			s.say("2", "let me in", time.Now())
			time.Sleep(25 * time.Minute)
			s.stop()
			s.start()
		}
		s.wantTimes("dm2", "0s 1h15m0s")
	})
}

func (s *stage) wantQueued(want int) {
	s.Helper()
	thread, err := s.store.Thread(s.Context(), address("dm1").ThreadID())
	s.must(err)
	if len(thread.Turns) != want {
		s.Errorf("%d turns are queued, want %d", len(thread.Turns), want)
	}
}

func TestTheMessageLimitRecoversAndIsExplainedOnceAMinute(t *testing.T) {
	onStage(t, Traits{}, func(s *stage) {
		for range 3 {
			for range 4 {
				s.say("1", "question", time.Now())
			}
			time.Sleep(31 * time.Second)
		}
		s.wantQueued(2 + 1 + 1)
		s.wantTimes("dm1", "0s 1m2s")
	})
}

func TestMissedMessagesCountAsOfWhenTheyWereWritten(t *testing.T) {
	onStage(t, Traits{}, func(s *stage) {
		for n := range 10 {
			s.say("1", "question", time.Now().Add(time.Duration(n-10)*time.Minute))
		}
		s.wantQueued(10)
		s.want()
	})
}

func TestAMessageThatIsWordedAsEmptyIsNotSaid(t *testing.T) {
	onStage(t, Traits{}, func(s *stage) {
		s.cfg.Messages.Stranger = ""
		s.say("2", "let me in", time.Now())
		s.want()
	})
}
