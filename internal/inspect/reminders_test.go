package inspect

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/internal/store/bolt"
)

func TestDeleteTakesReminders(t *testing.T) {
	for _, c := range []struct {
		command Command
		left    string
	}{
		{Command{Thread: "work:D1"}, "ann-gone bob-gone"},
		{Command{User: "work:bob"}, "ann-gone"},
		// Retention has swept this thread, but not its reminders.
		{Command{Thread: "work:GONE"}, "bob-here"},
		{Command{User: "work:ann"}, "bob-gone bob-here"},
	} {
		bothWays(t, func(f *fixture) {
			f.finish(f.ask("t1", "work:D1", person("bob"), january(31, 9), "Remind me."), store.Ending{Outcome: store.Answered}, "")
			for id, thread := range map[string]string{"bob-here": "work:D1", "bob-gone": "work:GONE", "ann-gone": "work:GONE"} {
				record, err := json.Marshal(map[string]any{"id": id, "request": chat.Request{Address: chat.ParseAddress(thread), Sender: person(id[:3])}})
				f.ok(err)
				f.ok(f.store.State().Put(f.t.Context(), "reminder:"+id, string(record), 0))
			}
		}, func(f *fixture) {
			c.command.Action = DeleteThreads
			out, err := f.run(c.command)
			f.ok(err)
			f.close()
			f.store, err = bolt.Open(f.path)
			f.ok(err)
			left, err := f.store.State().List(f.t.Context(), "reminder:")
			f.ok(err)
			if got := strings.Join(slices.Sorted(maps.Keys(left)), " "); got != c.left || !strings.Contains(out, "reminders removed: ") {
				f.t.Errorf("%+v leaves %q and prints %q, want %q left", c.command, got, out, c.left)
			}
		})
	}
}

func TestAPersonsExportHoldsNobodyElsesJobs(t *testing.T) {
	bothWays(t, func(f *fixture) {
		f.finish(f.ask("t1", "work:C1", person("bob"), january(31, 9), "Hello."), store.Ending{Outcome: store.Answered}, "")
		f.accept(chat.Arrival{Thread: "work:C1", Request: &chat.Request{ID: "j1", Address: chat.ParseAddress("work:C1"), Sender: person("ann"), Job: "worker", Input: "Ann's task"}})
	}, func(f *fixture) {
		out, err := f.run(Command{Action: ExportThreads, User: "work:bob"})
		if f.ok(err); !strings.Contains(out, "Hello.") || strings.Contains(out, "Ann's task") {
			f.t.Errorf("the export is %s", out)
		}
	})
}
