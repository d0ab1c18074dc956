package daemontest

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/spool-bot/spool/internal/app"
	"github.com/spool-bot/spool/internal/catalog"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

// chatThroughPipe runs spool chat on some lines, and returns what it prints.
func (w *world) chatThroughPipe(lines string) (string, error) {
	var out record
	err := app.Chat(w.Context(), catalog.Builtin(), w.cfg, app.ChatOptions{Thread: "main", In: strings.NewReader(lines), Out: &out}, app.NewLogger(w.cfg, w.log, slog.LevelDebug))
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
