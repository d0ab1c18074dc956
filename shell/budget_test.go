package shell

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

// streamTo starts a turn in a user's direct chat that has text to show, and returns what ends it.
func (s *stage) streamTo(user string) (progress chat.Progress, finish func()) {
	s.Helper()
	s.cfg.Channels["c"].Allow.Users = append(s.cfg.Channels["c"].Allow.Users, user)
	s.say(user, "question", time.Now())
	claim, err := s.store.Claim(s.Context(), func(error) {})
	s.must(err)
	post := chat.Post{ID: claim.PostID(), To: claim.Address, Turn: claim.ID}
	progress = s.shell.Show(s.Context(), post)
	progress.Text("half")
	return progress, func() {
		post.Text, post.Loading = "whole", progress.Stop()
		s.must(s.store.Finish(s.Context(), claim, store.Progress{Posts: []chat.Post{post}}, store.Ending{Outcome: store.Answered}))
	}
}

func TestPreviewsAreGivenUpBeforeAnAnswerIsLate(t *testing.T) {
	onStage(t, Traits{Previews: true, EditsPerMinute: 50}, func(s *stage) {
		const chats = 70
		var turns []chat.Progress
		var finishes []func()
		for n := range chats {
			progress, finish := s.streamTo(fmt.Sprint(100 + n))
			turns, finishes = append(turns, progress), append(finishes, finish)
		}
		for second := range 30 {
			for _, progress := range turns {
				progress.Text(fmt.Sprint("text", second))
			}
			time.Sleep(time.Second)
		}
		for _, finish := range finishes {
			finish()
		}
		time.Sleep(time.Second)
		answers := slices.DeleteFunc(s.made("send", "edit"), func(c call) bool { return c.text != "whole" })
		if len(answers) != chats {
			t.Errorf("%d of %d answers were on time", len(answers), chats)
		}
		if edits := len(s.made("edit")); edits < 10 || edits > 50 {
			t.Errorf("%d edits in half a minute, want some and at most 50", edits)
		}
	})
}

func TestARefusedEditHoldsEveryChatsEditsAndNoSend(t *testing.T) {
	onStage(t, Traits{Previews: true, EditsPerMinute: 50}, func(s *stage) {
		s.failFirst(1, "edit", retryAfter(30*time.Second, false))
		progress, finishFirst := s.streamTo("1")
		time.Sleep(2 * time.Second)
		progress.Text("more")
		time.Sleep(time.Second)
		s.owe("dm1", "notice")
		_, finishSecond := s.streamTo("2")
		time.Sleep(3 * time.Second)
		finishFirst()
		finishSecond()
		time.Sleep(time.Hour)
		want := "[1.3s send half 2.3s edit more 3s send notice 6s send whole 32.3s edit whole]"
		if got := fmt.Sprint(s.made("send", "edit")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestClearingASignHoldsUpNoPost(t *testing.T) {
	for name, fate := range map[string]func() error{
		"limited": func() error { return retryAfter(time.Minute, false) },
		"hung":    func() error { time.Sleep(30 * time.Second); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, Traits{SignsApart: true}, func(s *stage) {
				s.setFate(func(_ context.Context, c call) error {
					if c.verb == "clear" && c.at < 5*time.Minute {
						return fate()
					}
					return nil
				})
				_, finish := s.turn()
				time.Sleep(time.Second)
				finish("whole")
				s.owe("dm1", "next")
				s.wantTimes("dm1", "1s 1.25s")

				cleared := len(s.made("clear"))
				s.stop()
				s.start()
				time.Sleep(time.Hour)
				if len(s.made("clear")) != cleared {
					t.Error("a sign that is gone was cleared again at the next start")
				}
			})
		})
	}
}

func TestTheFirstPostsOfPreviewsDoNotQueueAheadOfAnAnswer(t *testing.T) {
	onStage(t, Traits{Previews: true, BotPace: 100 * time.Millisecond, PreviewPace: time.Second}, func(s *stage) {
		var finishes []func()
		for n := range 40 {
			_, finish := s.streamTo(fmt.Sprint(100 + n))
			finishes = append(finishes, finish)
		}
		time.Sleep(20 * time.Second)
		if previews := len(s.made("send")); previews == 0 || previews > 20+burst {
			t.Errorf("%d previews began in 20 seconds, want about one a second at most", previews)
		}
		for _, finish := range finishes {
			finish()
		}
	})
}
