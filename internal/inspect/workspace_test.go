package inspect

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/tools/workspace"
	"github.com/spool-bot/spool/internal/store"
)

func TestDeleteTakesTheWorkspaceOfAThreadThatIsGone(t *testing.T) {
	bothWays(t, func(f *fixture) {
		support(f)
		f.finish(f.ask("t4", "work:D1", person("bob"), january(31, 9), "Save this."), store.Ending{Outcome: store.Answered}, "")
	}, func(f *fixture) {
		path := func(thread chat.ThreadID) string { return workspace.Path(filepath.Dir(f.path), thread) }
		kept := func(thread chat.ThreadID, want bool) {
			f.t.Helper()
			if _, err := os.Stat(path(thread)); (err == nil) != want {
				f.t.Errorf("the folder of %s: want kept %v, got %v", thread, want, err)
			}
		}
		for _, thread := range []chat.ThreadID{"work:C1", "work:C2", "work:D1"} {
			f.ok(os.MkdirAll(filepath.Join(path(thread), "notes"), 0o700))
		}
		f.expect(Command{Action: DeleteThreads, User: "work:bob"},
			"thread work:C1 keeps its files, as others have spoken in it: "+path("work:C1"), "threads erased from: 2")
		kept("work:D1", false)
		kept("work:C1", true)
		f.expect(Command{Action: DeleteThreads, Thread: "work:C1"}, "threads erased from: 1")
		kept("work:C1", false)
		f.fails(Command{Action: DeleteThreads, Thread: "work:C2"}, store.ErrBusy)
		kept("work:C2", true)
	})
}

func TestDeleteTakesTheWorkspaceThatAnInterruptedErasureLeft(t *testing.T) {
	bothWays(t, support, func(f *fixture) {
		path := workspace.Path(filepath.Dir(f.path), "work:gone")
		f.ok(os.MkdirAll(path, 0o700))
		f.fails(Command{Action: DeleteThreads, Thread: "work:gone", User: "work:bob"}, errNoThread)
		f.expect(Command{Action: DeleteThreads, Thread: "work:gone"}, "threads erased from: 1")
		if _, err := os.Stat(path); err == nil {
			f.t.Error("the folder is still there")
		}

		// That of a terminal's thread may belong to one in the other store.
		f.ok(os.MkdirAll(workspace.Path(filepath.Dir(f.path), "terminal:default"), 0o700))
		f.fails(Command{Action: DeleteThreads, Thread: "terminal:default"}, errNoThread)
	})
}
