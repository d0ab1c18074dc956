package discord

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakediscord"
)

func TestAFirstStartReadsNothingOld(t *testing.T) {
	b := newBot(t)
	b.say(fake.Thread(0), "old")
	b.say(fake.DM(1), "old")
	b.start()
	b.say(fake.Thread(0), "new")
	b.say(fake.DM(1), "newer")
	b.hear("new", "newer")
	if got := b.heard(); len(got) != 2 {
		t.Errorf("heard %q", got)
	}
}

func TestCatchUpCoversEveryKindOfChat(t *testing.T) {
	b := newBot(t)
	idle := b.say(fake.Thread(4), "old")
	b.say(fake.Thread(4), "old")
	b.start()
	b.say(fake.DM(1), "direct")
	archived := b.say(fake.Thread(1), "start")
	b.say(fake.Thread(1), "inside")
	b.hear("direct", "inside")
	_, err := b.Post(t.Context(), archived.ID, "a", Draft{Content: "an answer"})
	must(t, err)
	_, err = b.Post(t.Context(), b.server.ChatID(fake.DM(2)), "b", Draft{Content: "a digest"})
	must(t, err)

	b.restart(func() {
		b.say(fake.DM(1), "known direct chat")
		b.say(fake.DM(2), "direct chat that the bot began")
		b.say(fake.Thread(1), "archived thread")
		b.server.Archive(archived.ID)
		b.say(fake.Thread(2), "channel")
		b.say(fake.Thread(2), "active thread")
		b.server.StartPost(fake.Message{Place: fake.Thread(3), User: 1, Text: "forum post"})
	})
	b.hear("known direct chat", "direct chat that the bot began", "archived thread", "channel", "active thread", "forum post")
	if got := b.server.Requests(idle.ID); len(got) > 0 {
		t.Errorf("read a thread in which nothing happened: %v", got)
	}
}

func TestMissedMessagesComeInOrderAheadOfLiveOnes(t *testing.T) {
	b := newBot(t)
	b.start()
	var want []string
	b.restart(func() {
		for n := range 2*historyPage + 1 {
			want = append(want, b.say(fake.Thread(0), fmt.Sprint("missed ", n)).Text)
		}
		b.answer("/messages", http.StatusServiceUnavailable, "")
	})
	want = append(want, b.say(fake.Thread(0), "live").Text)
	b.awaitLog("HTTP 503")
	b.server.Intercept(nil)
	b.hear("live")
	if got := b.heard(); !slices.Equal(got, want) {
		t.Errorf("heard %q", got)
	}
}

func TestAThreadOpenedInTheGapComesAfterItsStart(t *testing.T) {
	b := newBot(t)
	b.start()
	b.restart(func() {
		b.say(fake.Thread(1), "start")
		b.say(fake.Thread(1), "inside")
		b.answer(fakediscord.General+"/messages", http.StatusServiceUnavailable, "")
	})
	b.hear("inside")
	if got := b.heard(); !slices.Equal(got, []string{"start", "inside"}) {
		t.Errorf("heard %q", got)
	}
}

func TestAChannelThatCannotBeReadStillHearsLiveMessages(t *testing.T) {
	b := newBot(t)
	b.start()
	b.restart(func() {
		b.say(fake.Thread(0), "missed")
		b.answer("/messages", http.StatusForbidden, `{"code": 50001}`)
	})
	b.say(fake.Thread(0), "live")
	b.hear("live")
}

func TestAKnownChatIsNotedOnce(t *testing.T) {
	b := newBot(t)
	var notes atomic.Int32
	b.state = spy{b.state, func(key string) error {
		if strings.Contains(key, "/known/") {
			notes.Add(1)
		}
		return nil
	}}
	b.login()
	b.start()
	b.say(fake.Thread(0), "chatter")
	b.say(fake.DM(1), "one")
	b.say(fake.DM(1), "two")
	b.hear("chatter", "two")
	if n := notes.Load(); n != 1 {
		t.Errorf("wrote %d notes", n)
	}
}
