package storetest

import (
	"testing"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/record"
	"github.com/spool-bot/spool/internal/store"
)

// Format1State returns entries of the state as format 1 had them: two reminders, a cursor
// for one of them and one left over, a reminder that is damaged, and an entry of another sort.
func Format1State() map[string]string {
	const request = `"request":{"at":"2026-01-01T00:00:00Z","address":{"channel":"work","chat":"a"},"sender":{"channel":"work","id":"ann"},"input":"a\u0000b"}`
	return map[string]string{
		"reminder:once":    `{"id":"once",` + request + `,"at":"2200-01-01T09:00:00+01:00","zone":"Europe/Berlin"}`,
		"reminder:daily":   `{"id":"daily",` + request + `,"cron":"@daily","zone":"UTC"}`,
		"reminded:daily":   `{"since":"2026-01-01T00:00:00Z","upto":"2026-02-01T00:00:00Z"}`,
		"reminded:gone":    `{"since":"2026-01-01T00:00:00Z","upto":"2026-02-01T00:00:00Z"}`,
		"reminder:damaged": `{"id":`,
		"other":            "kept",
	}
}

// WantUpgraded checks a store that held [Format1State] before it was opened.
func WantUpgraded(t *testing.T, st store.Store) {
	t.Helper()
	r, old := &fixture{Store: st, t: t, ctx: t.Context()}, Format1State()
	reminder := func(id, due string) chat.Record {
		at, err := time.Parse(time.RFC3339Nano, due)
		r.ok(err)
		return chat.Record{Kind: "reminders", Key: id, Person: "work:ann", Thread: "work:a", Due: at, Value: []byte(old["reminder:"+id])}
	}
	want := []chat.Record{reminder("daily", "2026-02-01T00:00:00.000000001Z"), reminder("once", "2200-01-01T09:00:00+01:00")}
	r.equal("the reminders by owner", all(r, st.ListRecords(r.ctx, "", record.Owner{Person: "work:ann"})), want)
	r.equal("the reminders by time", all(r, st.DueRecords(r.ctx, "reminders", want[1].Due)), want)
	state, err := st.State().List(r.ctx, "")
	r.ok(err)
	r.equal("the state", state, map[string]string{"reminder:damaged": old["reminder:damaged"], "other": "kept"})
}
