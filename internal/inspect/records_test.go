package inspect

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/record"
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
				reminder := chat.Record{Kind: "reminders", Key: id, Person: person(id[:3]).Key(), Thread: chat.ThreadID(thread), Due: january(31, 10)}
				f.ok(f.store.ChangeRecords(f.t.Context(), chat.RecordChange{Record: reminder}))
			}
		}, func(f *fixture) {
			c.command.Action = DeleteThreads
			out, err := f.run(c.command)
			f.ok(err)
			f.close()
			f.store, err = bolt.Open(f.path)
			f.ok(err)
			var left []string
			for r, err := range f.store.ListRecords(f.t.Context(), "reminders", record.Owner{}) {
				f.ok(err)
				left = append(left, r.Key)
			}
			if got := strings.Join(left, " "); got != c.left || !strings.Contains(out, "reminders removed: ") {
				f.t.Errorf("%+v leaves %q and prints %q, want %q left", c.command, got, out, c.left)
			}
		})
	}
}

func TestExportHoldsAnOwnersRecords(t *testing.T) {
	for _, c := range []struct {
		command Command
		// want has each line's thread, and then the keys of its records.
		want string
	}{
		{Command{}, "[work:D1] bob-here [] ann-alone bob-alone [work:GONE] bob-gone"},
		{Command{Thread: "work:D1"}, "[work:D1] bob-here"},
		{Command{User: "work:bob"}, "[work:D1] bob-here [] bob-alone [work:GONE] bob-gone"},
		{Command{User: "work:ann"}, "[] ann-alone"},
	} {
		bothWays(t, func(f *fixture) {
			f.finish(f.ask("t1", "work:D1", person("bob"), january(31, 9), "Hello."), store.Ending{Outcome: store.Answered}, "")
			for _, r := range []chat.Record{
				{Key: "bob-here", Person: "work:bob", Thread: "work:D1"}, {Key: "bob-gone", Person: "work:bob", Thread: "work:GONE"},
				{Key: "bob-alone", Person: "work:bob"}, {Key: "ann-alone", Person: "work:ann"}, {Key: "nobody's"},
			} {
				r.Kind = "facts"
				f.ok(f.store.ChangeRecords(f.t.Context(), chat.RecordChange{Record: r}))
			}
		}, func(f *fixture) {
			c.command.Action = ExportThreads
			out, err := f.run(c.command)
			f.ok(err)
			var words []string
			for line := range strings.Lines(out) {
				var e struct {
					Thread  chat.ThreadID
					Records []struct{ Key string }
				}
				f.ok(json.Unmarshal([]byte(line), &e))
				words = append(words, "["+string(e.Thread)+"]")
				for _, r := range e.Records {
					words = append(words, r.Key)
				}
			}
			if got := strings.Join(words, " "); got != c.want {
				f.t.Errorf("%+v exports %q, want %q", c.command, got, c.want)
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
		f.ok(err)
		if !strings.Contains(out, "Hello.") || strings.Contains(out, "Ann's task") {
			f.t.Errorf("the export is %s", out)
		}
	})
}
