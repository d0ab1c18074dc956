package daemontest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/catalog"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/faketest"
	"github.com/spool-bot/spool/shell"
)

// barePlatform logs in to the world's platform, with no shared shell or daemon around it.
func (w *world) barePlatform() shell.Platform {
	w.configure(setup{})
	p := catalog.Builtin().Platform(w.name).New(w.cfg.Channels["chat"], faketest.NewState(w), slog.New(slog.NewTextHandler(w.log, nil)))
	w.must(p.Login(w.Context()))
	return p
}

// bareEvent returns the event that a platform makes of a message.
func (w *world) bareEvent(p shell.Platform, m fake.Message) shell.Event {
	ctx, stop := context.WithCancel(w.Context())
	var listening sync.WaitGroup
	defer listening.Wait()
	defer stop()
	events := make(chan shell.Event, 10)
	listening.Go(func() {
		_ = p.Listen(ctx, nil, func(_ context.Context, e shell.Event) (string, error) { events <- e; return "", nil })
	})
	w.awaitConnection()
	w.Say(m)
	return <-events
}

func TestPlatformsFetchAMessagesFilesInAnotherProcess(t *testing.T) {
	on(t, func(w *world) {
		files := []fake.File{{Name: "a.png", Data: []byte("\x89PNG\r\n\x1a\n.")}, {Name: "b c.pdf", Data: []byte("%PDF-")}, {Name: "d.ogg", Data: []byte("OggS.")}}
		e := w.bareEvent(w.barePlatform(), fake.Message{Place: fake.Thread(1), User: 1, Text: "compare", Mention: true, Files: files})
		if e.Text != "compare" || !e.Mentioned || len(e.Attachments) != len(files) || e.Attachments[1].Name != "b c.pdf" {
			w.Fatalf("got %+v", e)
		}
		later := w.barePlatform().(shell.Fetcher)
		for i, a := range e.Attachments {
			if data, err := later.Fetch(w.Context(), e.Address, a, int64(len(files[i].Data))); string(data) != string(files[i].Data) || err != nil {
				w.Errorf("%+v: got %q, %v", a, data, err)
			}
			if _, err := later.Fetch(w.Context(), e.Address, a, 4); !errors.Is(err, chat.ErrTooLarge) {
				w.Errorf("%+v over the limit: %v", a, err)
			}
		}
	}, "slack", "discord", "telegram")
}

func TestPlatformsTellFilesOfOneNameApart(t *testing.T) {
	on(t, func(w *world) {
		p, since := w.barePlatform(), time.Now()
		to := w.bareEvent(p, fake.Message{Place: fake.DM(1), User: 1, Text: "hi"}).Address
		part := shell.Part{File: &shell.File{Name: "<a>\r\n\"" + strings.Repeat("é", 300), Type: "image/png", Data: []byte("data")}}
		for i, fault := range []fake.Fault{fake.NoFault, fake.Unavailable, fake.ResponseLost} {
			w.faultWrites("", 1, fault)
			key, want := fmt.Sprint("key", i), ""
			_, _ = p.Send(w.Context(), to, key, part)
			if posts := w.room.Posts(fake.DM(1)); fault != fake.Unavailable {
				want = posts[len(posts)-1].ID
				if !strings.HasSuffix(posts[0].FileName, "é.png") {
					w.Errorf("the name is %q", posts[0].FileName)
				}
			}
			if id, err := p.(shell.Finder).Find(w.Context(), to, key, since); !strings.HasSuffix(id, want) || (id == "") != (want == "") || err != nil {
				w.Errorf("send %d: found %q, %v, want %q", i, id, err, want)
			}
		}
	}, "slack", "discord")
}

func TestDiscordRefusesALargeFileForGood(t *testing.T) {
	on(t, func(w *world) {
		p := w.barePlatform()
		to := w.bareEvent(p, fake.Message{Place: fake.DM(1), User: 1, Text: "hi"}).Address
		for _, size := range []int{11 << 20, 26 << 20} {
			_, err := p.Send(w.Context(), to, "key", shell.Part{File: &shell.File{Name: "a", Data: make([]byte, size)}})
			if failure, ok := errors.AsType[shell.Failure](err); !ok || !failure.Permanent() || !strings.Contains(err.Error(), "limit") {
				w.Errorf("%d bytes: %v", size, err)
			}
		}
	}, "discord")
}
