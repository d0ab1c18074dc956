package shell

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spool-bot/spool/core/chat"
)

// panicAt has each call with one of the verbs panic.
func (s *stage) panicAt(verbs ...string) {
	s.setFate(func(_ context.Context, c call) error {
		if slices.Contains(verbs, c.verb) {
			panic("on purpose")
		}
		return nil
	})
}

func TestAPostThatPanicsIsRefusedForGood(t *testing.T) {
	onStage(t, Traits{}, func(s *stage) {
		s.owe("dm", unrenderable)
		s.panicAt("send")
		s.owe("dm", "first")
		s.setFate(nil)
		s.owe("dm", "second")
		s.stop()
		s.start()
		s.wantTimes("dm", "0s 0s")
		alerts := s.made("alert")
		if len(alerts) != 2 || !strings.Contains(alerts[0].text, "panicked: on purpose") {
			t.Errorf("the alerts are %v, want two that name the panic", alerts)
		}
	})
}

func TestAPanicInALoadingSignCostsNoAnswer(t *testing.T) {
	onStage(t, Traits{Previews: true}, func(s *stage) {
		s.panicAt("load", "clear")
		_, finish := s.turn()
		time.Sleep(time.Minute)
		finish("answer")
		s.owe("dm1", "next")
		s.wantTimes("dm1", "1m0s 1m0s")
		if signs := s.made("load"); len(signs) != 1 {
			t.Errorf("the sign was tried at %v, want once", signs)
		}
	})
}

// panickingInbox panics when a thread is read.
type panickingInbox struct{ Inbox }

func (panickingInbox) Thread(context.Context, chat.ThreadID) (chat.Thread, error) {
	panic("on purpose")
}

func TestAnEventThatPanicsIsNotTakenAgain(t *testing.T) {
	onStage(t, Traits{}, func(s *stage) {
		options := s.shell.o
		options.Inbox = panickingInbox{s.store}
		handle := New(options).handler(s.Context())
		event := Event{Key: "key", At: time.Now(), Address: address("dm1"), Sender: chat.Sender{Channel: "c", ID: "1"}, Text: "hello"}
		for range 2 {
			_, err := handle(s.Context(), event)
			s.must(err)
		}
		if alerts := s.made("alert"); len(alerts) != 1 {
			t.Errorf("the alerts are %v, want one", alerts)
		}

		event.Key, event.Call = "other", &Call{}
		_, err := handle(s.Context(), event)
		if _, refused := errors.AsType[*Refusal](err); err == nil || refused {
			t.Errorf("a caller who waits got %v, want a failure", err)
		}
	})
}
