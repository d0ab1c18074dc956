package terminal_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/shell"
	"github.com/spool-bot/spool/shell/terminal"
)

// converse runs a shell on a fake clock. Each line is answered after a second with the Markdown that answer returns.
func converse(t *testing.T, o terminal.Options, answer func(line string) string) (err error) {
	synctest.Test(t, func(t *testing.T) {
		var running atomic.Int32
		o.Settled = func(context.Context) (bool, error) {
			synctest.Wait()
			return running.Load() == 0, nil
		}
		s, keys := terminal.New(o), map[string]bool{}
		err = s.Listen(t.Context(), nil, func(ctx context.Context, e shell.Event) (string, error) {
			if keys[e.Key] {
				t.Errorf("two lines have the key %s", e.Key)
			}
			keys[e.Key] = true
			if running.Add(1) > 1 && !o.Interactive {
				t.Errorf("%q is taken before the line ahead of it is answered", e.Text)
			}
			_ = s.ShowLoading(ctx, e.Address, "lookup")
			time.AfterFunc(time.Duration(len(keys))*time.Second, func() {
				// As in the outbox, an answer that cannot be sent stays owed.
				if _, err := s.Send(ctx, e.Address, e.Key, s.Render(answer(e.Text))[0]); err == nil {
					running.Add(-1)
				}
			})
			return "", nil
		})
	})
	return err
}

func echo(line string) string { return line }

func TestAPipeGetsEachAnswerAndNothingElse(t *testing.T) {
	var out strings.Builder
	err := converse(t, terminal.Options{In: strings.NewReader("\uFEFFone\r\n\n  \none\n**last**"), Out: &out}, echo)
	if want := "one\none\nlast\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v; want %q", out.String(), err, want)
	}
}

func TestAPersonGetsPromptsAndProgressAndMayTypeAhead(t *testing.T) {
	var out strings.Builder
	err := converse(t, terminal.Options{In: strings.NewReader("one\ntwo\n"), Out: &out, Interactive: true}, echo)
	got := strings.ReplaceAll(out.String(), "\r\x1b[K", "|")
	if want := "|> |… lookup |… lookup |one\n\n> |two\n\n> "; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestAnAnswerCannotControlTheTerminal(t *testing.T) {
	var out strings.Builder
	err := converse(t, terminal.Options{In: strings.NewReader("one"), Out: &out}, func(string) string { return "a\x1b[2Jb &#27;c\a" })
	if err != nil || strings.ContainsAny(out.String(), "\x1b\a") || !strings.Contains(out.String(), "[2Jb") {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestInputThatCannotBeReadIsAnErrorAfterWhatCameBefore(t *testing.T) {
	for want, rest := range map[string]io.Reader{
		"longer than the limit": strings.NewReader(strings.Repeat("x", 2<<20) + "\nthree\n"),
		"is a directory":        iotest.ErrReader(errors.New("is a directory")),
	} {
		var out strings.Builder
		err := converse(t, terminal.Options{In: io.MultiReader(strings.NewReader("one\n"), rest), Out: &out}, echo)
		if err == nil || !strings.Contains(err.Error(), want) || out.String() != "one\n" {
			t.Errorf("got %.100q, %v; want the first answer and %q", out.String(), err, want)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	return 0, errors.New("no space left on device")
}

func TestOutputThatCannotBeWrittenEndsTheChat(t *testing.T) {
	err := converse(t, terminal.Options{In: strings.NewReader("one\n"), Out: fullDisk{}}, echo)
	if err == nil || !strings.Contains(err.Error(), "no space left") {
		t.Errorf("got %v, want the write's error", err)
	}
}

func TestListenEndsWithItsContextWhileNothingIsTyped(t *testing.T) {
	in, typing := io.Pipe()
	defer typing.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := terminal.New(terminal.Options{Address: chat.Address{Direct: true}, In: in, Out: io.Discard})
	if err := s.Listen(ctx, nil, nil); err != nil {
		t.Error(err)
	}
}
