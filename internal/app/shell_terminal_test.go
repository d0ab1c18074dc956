package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spool-bot/spool/internal/fake/fakemodel"
	"github.com/spool-bot/spool/internal/store/bolt"
	"github.com/spool-bot/spool/shell"
	"github.com/spool-bot/spool/shell/terminal"
)

// chatThroughPipe runs spool chat on some lines, and returns what it prints.
func (w *world) chatThroughPipe(lines string) (string, error) {
	var out record
	err := Chat(w.Context(), w.cfg, ChatOptions{Thread: "main", In: strings.NewReader(lines), Out: &out}, NewLogger(w.cfg, w.log, slog.LevelDebug))
	return out.String(), err
}

func TestShellInTheTerminalRemembersTakesCommandsAndReportsAFailure(t *testing.T) {
	onOne(t, func(w *world) {
		w.model.Script(lastWord)
		w.configure(setup{})
		if out, err := w.chatThroughPipe("apple\n"); err != nil || out != "apple\n" {
			w.Errorf("got %q, %v", out, err)
		}
		out, err := w.chatThroughPipe("berry\n/new\ncherry\n")
		if err != nil || !strings.HasPrefix(out, "berry\nStarting afresh") || !strings.HasSuffix(out, "\ncherry\n") {
			w.Errorf("got %q, %v", out, err)
		}
		if !w.request("berry").Has("apple") || w.request("cherry").Has("apple") {
			w.Error("want a memory that outlasts the process, until /new")
		}
		w.answerWith(fakemodel.Reply{Status: 400, Text: "no"})
		if out, err := w.chatThroughPipe("damson\n"); err == nil || !strings.HasPrefix(out, "Sorry") {
			w.Errorf("got %q, %v; want a notice and an error", out, err)
		}
	})
}

// ailingPlatform is a terminal whose connection can be said to be silent.
type ailingPlatform struct {
	*terminal.Shell
	silent atomic.Bool
}

func (p *ailingPlatform) Health() error {
	if p.silent.Load() {
		return errors.New("silent for long")
	}
	return nil
}

func TestShellThatStaysDownIsReportedOnceAndAgainWhenBack(t *testing.T) {
	onOne(t, func(w *world) {
		w.configure(setup{top: `alerts: {to: "chat:1"}`})
		synctest.Test(w.T, func(t *testing.T) {
			st, err := bolt.Open(StorePath(w.cfg))
			if err != nil {
				t.Fatal(err)
			}
			defer st.Close()
			var out record
			in, typing := io.Pipe()
			defer typing.Close()
			platform := &ailingPlatform{Shell: terminal.New(terminal.Options{In: in, Out: &out})}
			a := newApp(st, slog.New(slog.DiscardHandler))
			ctx, cancel := context.WithCancel(t.Context())
			ended := make(chan error)
			go func() { ended <- a.runOn(ctx, w.cfg, map[string]shell.Platform{"chat": platform}) }()

			const down, back = "The channel chat is down, and I keep trying: silent for long\n", "The channel chat is back.\n"
			for _, step := range []struct {
				silent bool
				lasts  time.Duration
				alerts string
			}{{true, time.Minute, ""}, {false, time.Minute, ""}, {true, 10 * time.Minute, down}, {false, time.Minute, down + back}} {
				platform.silent.Store(step.silent)
				time.Sleep(step.lasts + time.Second)
				ready := httptest.NewRecorder()
				a.ready(ready, httptest.NewRequest(http.MethodGet, "/readyz", nil))
				if out.String() != step.alerts || (ready.Code == http.StatusServiceUnavailable) != step.silent {
					t.Errorf("after %+v the alerts are %q, and /readyz is %d", step, out.String(), ready.Code)
				}
			}
			cancel()
			if err := <-ended; err != nil {
				t.Error(err)
			}
		})
	})
}
