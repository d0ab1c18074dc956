package shell

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"
	"time"
)

func TestWritesArePacedByChat(t *testing.T) {
	onStage(t, Traits{DirectPace: time.Second, SharedPace: 3 * time.Second}, func(s *stage) {
		for n := range 5 {
			s.owe(fmt.Sprint("group:", n), "text")
			s.owe("dm", "text")
		}
		s.owe("quiet", "text")
		s.wantTimes("group", "0s 0s 0s 3s 6s")
		s.wantTimes("dm", "0s 0s 0s 1s 2s")
		s.wantTimes("quiet", "0s")
	})
}

func TestWritesArePacedByBotAndThreadsMayCountApart(t *testing.T) {
	onStage(t, Traits{SharedPace: time.Minute, BotPace: time.Second, ThreadsApart: true}, func(s *stage) {
		for n := range 5 {
			s.owe(fmt.Sprint("group:", n), "text")
		}
		s.wantTimes("", "0s 0s 0s 1s 2s")
	})
}

func TestWithoutPacingRetryAfterStillHolds(t *testing.T) {
	onStage(t, Traits{DirectPace: time.Second}, func(s *stage) {
		s.stop()
		s.cfg.Channels["c"].Pacing = false
		s.start()
		s.failFirst(1, "send", retryAfter(30*time.Second, false))
		for range 5 {
			s.owe("dm", "text")
		}
		s.wantTimes("dm", "0s 30s 30s 30s 30s 30s")
	})
}

func TestRetryAfterHoldsItsChatAlone(t *testing.T) {
	onStage(t, Traits{}, func(s *stage) {
		s.failFirst(1, "send", retryAfter(30*time.Second, false))
		s.owe("group:1", "text")
		s.owe("group:2", "text")
		s.owe("other", "text")
		s.wantTimes("group", "0s 30s 30s")
		s.wantTimes("other", "0s")
	})
}

func TestRetryAfterMayHoldAllChats(t *testing.T) {
	onStage(t, Traits{}, func(s *stage) {
		s.failFirst(1, "send", retryAfter(30*time.Second, true))
		s.owe("group", "text")
		s.owe("other", "text")
		s.wantTimes("", "0s 30s 30s")
	})
}

func TestWritesThatARetryAfterHeldUpAreStillPaced(t *testing.T) {
	onStage(t, Traits{SharedPace: time.Second}, func(s *stage) {
		s.setFate(func(_ context.Context, c call) error {
			if c.at == time.Second {
				return retryAfter(29*time.Second, false)
			}
			return nil
		})
		for n := range 9 {
			s.owe(fmt.Sprint("group:", n), "text")
		}
		s.wantTimes("group", "0s 0s 0s 1s 30s 30s 30s 31s 32s 33s")
	})
}

func TestAFailingSendBacksOffAndIsGivenUpAfterADay(t *testing.T) {
	onStage(t, Traits{}, func(s *stage) {
		s.failFirst(math.MaxInt, "send", errors.New("connection reset"))
		s.owe("dm", "text")
		time.Sleep(48 * time.Hour)
		sends := s.made("send")
		gap := func(i int) time.Duration { return sends[i+1].at - sends[i].at }
		if gap(0) > time.Second || gap(3) <= gap(1) || gap(20) < 20*time.Second || gap(20) > time.Minute {
			t.Errorf("the tries begin %v", sends[:22])
		}
		if alerts := s.made("alert"); len(alerts) != 1 || alerts[0].at < 24*time.Hour || alerts[0].at > 26*time.Hour {
			t.Errorf("the alerts are %v, want one after a day", alerts)
		}
	})
}

func TestShortRetryAftersDoNotUseUpTheDay(t *testing.T) {
	onStage(t, Traits{}, func(s *stage) {
		s.failFirst(3000, "send", retryAfter(time.Second, false))
		s.owe("dm", "text")
		time.Sleep(time.Hour)
		if sends, alerts := s.made("send"), s.made("alert"); len(sends) != 3001 || len(alerts) > 0 {
			t.Errorf("%d tries and the alerts %v, want the post delivered", len(sends), alerts)
		}
	})
}

func TestNoEditsMeansNoPreview(t *testing.T) {
	onStage(t, Traits{Previews: true, NoEdits: true}, func(s *stage) {
		progress, finish := s.turn()
		progress.Text("so far")
		time.Sleep(5 * time.Second)
		finish("answer")
		time.Sleep(time.Hour)
		if got := fmt.Sprint(s.made("send", "edit")); got != "[5s send answer]" {
			s.Errorf("got %s, want the answer alone", got)
		}
	})
}
