package telegram

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/faketelegram"
)

// sayPart writes one part of an album, and waits until it is confirmed.
func (w *world) sayPart(caption string) fake.Said {
	w.t.Helper()
	m := fake.Message{Place: fake.DM(1), User: 1, Text: caption, Files: []fake.File{{Data: []byte(picture)}}}
	said := w.SayWith(m, faketelegram.Object{"media_group_id": "g"})
	w.await("the part is confirmed", func() bool { return w.Pending() == 0 })
	return said
}

// wantAlbums waits for as many updates as are wanted, each a text or an album's id and captions.
func (w *world) wantAlbums(want ...string) {
	w.t.Helper()
	w.await("all is handled", func() bool { return len(w.texts()) >= len(want) })
	w.mu.Lock()
	defer w.mu.Unlock()
	var got []string
	for _, u := range w.updates {
		text := u.Message.Text
		if u.Album != nil {
			text = u.Album.ID + " "
			for _, m := range u.Album.Parts {
				text += m.Caption
			}
		}
		got = append(got, text)
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("handled %q, want %q", got, want)
	}
}

func TestAnAlbumInSeveralPollsIsOneUpdateInItsPlace(t *testing.T) {
	w := newWorld(t).login()
	w.listen()
	w.sayPart("a")
	w.tell(fake.DM(2), "elsewhere")
	w.sayPart("b")
	w.sayPart("c")
	w.tell(fake.DM(1), "after")
	w.wantAlbums("elsewhere", "1+3 abc", "after")
}

func TestAnAlbumOutlivesARestartBetweenItsParts(t *testing.T) {
	t.Parallel()
	for _, more := range []int{0, 1} {
		w := newWorld(t).login()
		stop := w.launch(func(context.Context, *Update) error { return errors.New("too early") })
		w.await("the bot polls", w.Room().Connected)
		w.sayPart("a")
		w.sayPart("b")
		stop()
		w.login().listen()
		for range more {
			w.sayPart("c")
		}
		w.wantAlbums(fmt.Sprintf("1+%d %s", 2+more, "abc"[:2+more]))
	}
}

func TestARepeatedPartRepeatsItsAlbumAndALateOneIsNew(t *testing.T) {
	t.Parallel()
	w := newWorld(t).login()
	w.listen()
	w.sayPart("a")
	second := w.sayPart("b")
	w.wantAlbums("1+2 ab")
	w.Redeliver(second)
	w.sayPart("c")
	w.wantAlbums("1+2 ab", "1+2 b", "3+1 c")
}
