package daemontest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spool-bot/spool/core/tools/workspace"
	"github.com/spool-bot/spool/internal/app"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

func writeWorkspaceNote() fakemodel.Call {
	return fakemodel.Call{Name: "files_change", Args: `{"op":"write","path":"note","text":"remember me"}`}
}

func readWorkspaceNote() fakemodel.Call {
	return fakemodel.Call{Name: "files_read", Args: `{"op":"read","path":"note"}`}
}

func (w *world) workspaceFolders() []string {
	w.Helper()
	folders, err := filepath.Glob(filepath.Join(w.cfg.DataDir, "workspaces", "*"))
	w.must(err)
	return folders
}

func TestWorkspaceChangesWaitForApprovalAndReadsDoNot(t *testing.T) {
	onOne(t, func(w *world) {
		w.model.Script(callThenReport(writeWorkspaceNote(), readWorkspaceNote()))
		w.start(setup{agent: "tools: [files]", tools: "files: {type: workspace, approval: true}"})
		w.tell(fake.DM(1), "save")
		card := w.card(fake.DM(1))
		if offered := w.request("save").Tools; !slices.Contains(offered, "files_read") || slices.Contains(offered, "files_execute") || len(w.workspaceFolders()) > 0 {
			w.Errorf("before approval: tools %v, folders %v", offered, w.workspaceFolders())
		}
		w.Press(card, card.Buttons[0], 1)
		w.see(fake.DM(1), `{"ok":true} remember me`)

		w.stop()
		w.model.Script(callThenReport(readWorkspaceNote()))
		w.resume()
		w.tell(fake.DM(2), "load")
		w.see(fake.DM(2), "not_found")
		w.tell(fake.DM(1), "load")
		w.see(fake.DM(1), "result: remember me")
	})
}

func TestWorkspaceCommandCannotSeeTheDaemonsFiles(t *testing.T) {
	onOne(t, func(w *world) {
		w.configure(setup{agent: "tools: [files]", tools: "files: {type: workspace, commands: true}"})
		if err := workspace.CheckSandbox(w.Context(), w.cfg.Tools["files"].Workspace); err != nil && os.Getenv("CI") == "" {
			w.Skipf("bubblewrap does not work here: %v", err)
		}
		w.model.Script(callThenReport(writeWorkspaceNote(),
			fakemodel.Call{Name: "files_execute", Args: `{"command":"sleep 9999","background":true}`},
			fakemodel.Call{Name: "files_execute", Args: `{"command":"cat note ` + w.dir + `/spool.yaml ` + app.StorePath(w.cfg) + `"}`}))
		w.resume()
		w.tell(fake.DM(1), "run")
		w.see(fake.DM(1), "remember me")
		if text := w.room.Text(fake.DM(1)); strings.Count(text, "No such file") != 2 || !strings.Contains(text, `"running":true`) {
			w.Errorf("got %s", text)
		}
	})
}

func TestWorkspaceGoesWithItsThreadAfterRetention(t *testing.T) {
	onOne(t, func(w *world) {
		w.model.Script(callThenReport(writeWorkspaceNote()))
		w.start(setup{agent: "tools: [files]", tools: "files: {type: workspace}"})
		w.tell(fake.DM(1), "save")
		w.see(fake.DM(1), "result: ")
		w.drain()

		w.configure(setup{top: "retention: 1ms"})
		w.must(os.Chtimes(w.workspaceFolders()[0], time.Time{}, time.Now().Add(-time.Hour)))
		app.PruneWorkspaces(w.Context(), w.cfg, w.store, w.daemonLog.Logger)
		if len(w.workspaceFolders()) != 1 {
			w.Error("the folder of a stored thread was removed")
		}
		w.must(w.store.Sweep(w.Context(), time.Now().Add(time.Hour), w.cfg.Retention))
		app.PruneWorkspaces(w.Context(), w.cfg, w.store, w.daemonLog.Logger)
		if len(w.workspaceFolders()) != 0 {
			w.Error("the folder outlived its thread")
		}
	})
}
