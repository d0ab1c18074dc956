package shell

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/spool-bot/spool/core/chat"
)

// overtaken is an inbox in which every approval looks open, but has closed by the time that a vote is committed.
type overtaken struct{ Inbox }

func (overtaken) OpenApproval(_ context.Context, id string) (*chat.Approval, error) {
	return &chat.Approval{ID: id, Asker: chat.Sender{Channel: "c", ID: "1"}, Expires: time.Now().Add(time.Hour)}, nil
}

func TestAVoteThatIsOvertakenIsNotSaidToCount(t *testing.T) {
	onStage(t, Traits{}, func(s *stage) {
		s.shell.o.Inbox = overtaken{s.store}
		notOpen := string(s.cfg.Messages.NotOpen)
		s.say("1", "!deny x", time.Now())
		s.want("0s send " + notOpen)

		press := Event{Kind: KindPress, Key: "press", At: time.Now(), Address: address("dm1"), Sender: chat.Sender{Channel: "c", ID: "1"}, Text: "deny x", Private: true}
		aside, err := s.shell.handle(s.Context(), press)
		s.must(err)
		if !strings.Contains(aside, notOpen) {
			s.Errorf("a press is told %q", aside)
		}

		press.Key, press.Call = "call", &Call{}
		_, err = s.shell.handle(s.Context(), press)
		refusal, refused := errors.AsType[*Refusal](err)
		if !refused || refusal.Reason != ReasonClosed {
			s.Errorf("a call gives %v", err)
		}
	})
}
