package shell

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spool-bot/spool/core/chat"
)

func TestPeopleTakeTurnsAtThePace(t *testing.T) {
	for name, traits := range map[string]Traits{"chat": {SharedPace: time.Second}, "bot": {BotPace: time.Second}} {
		t.Run(name, func(t *testing.T) {
			onStage(t, traits, func(s *stage) {
				for n := range 51 {
					post := chat.Post{ID: fmt.Sprint(n), To: address(fmt.Sprint("group:", n)), Text: "busy", Asker: "c:1"}
					if n == 50 {
						post.Text, post.Asker = "newcomer", "c:2"
					}
					s.must(s.store.Accept(s.Context(), chat.Arrival{Key: post.ID, Posts: []chat.Post{post}}))
					synctest.Wait()
				}
				time.Sleep(time.Hour)
				sends := s.made("send")
				if len(sends) != 51 || sends[5].text != "newcomer" || sends[50].at != 48*time.Second {
					s.Errorf("the sends are %v, want the newcomer's sixth, and all at the full pace", sends)
				}
			})
		})
	}
}
