package schedule

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

func TestATickReadsOnlyTheRemindersThatAreDue(t *testing.T) {
	run(t, func(r *fixture) {
		r.start("")
		for n := range 10 {
			r.call(fmt.Sprint(n), fmt.Sprint("user", n), "team", `{"action":"set","text":"Later","in":"100h"}`)
		}
		r.set(`"in":"30m"`)
		r.pass(time.Hour)
		r.wantRuns("1 00:30")
		r.stop()
		if r.recordsRead != 1 {
			r.Errorf("%d reminders were read, want only the one that came", r.recordsRead)
		}
	})
}

func TestAnUnreadableReminderIsKeptAndHoldsUpNoOther(t *testing.T) {
	run(t, func(r *fixture) {
		broken, err := reminders.Put(chat.Record{Key: "broken", Due: time.Now()}, reminder{Cron: "@daily", Zone: "Nowhere/Land"})
		r.must(err)
		r.must(r.ChangeRecords(r.Context(), broken))
		r.start("")
		r.set(`"in":"30m"`)
		r.pass(time.Hour)
		r.wantRuns("1 00:30")
		r.wantLogged("cannot read a reminder")
		if left := r.storedReminders(); len(left) != 1 {
			r.Errorf("the reminders are %v, want the broken one", left)
		}
	})
}

func TestReschedulingDoesNotUndoACancellation(t *testing.T) {
	run(t, func(r *fixture) {
		r.start("")
		r.set(`"cron":"@hourly"`)
		read := r.storedReminders()[0]
		r.wantIn(r.call("t2", "ann", "ann", `{"action":"cancel","id":"`+read.Key+`"}`), "cancelled")
		r.must(r.ChangeRecords(r.Context(), reschedule(read, read.Due.Add(time.Hour))))
		r.pass(3 * time.Hour)
		r.wantRuns()
	})
}

// Each reminder was set at midnight, and the upgraded store is first served at 02:10.
func TestRemindersOfFormat1GoOnWhereTheyWere(t *testing.T) {
	midnight := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	one, two := midnight.Add(time.Hour), midnight.Add(2*time.Hour)
	hourly := reminder{Cron: "@hourly"}
	for name, c := range map[string]struct {
		reminder reminder
		// upto is its cursor, if it has one. seen is the key of a run whose cursor a crash kept from being saved.
		upto time.Time
		seen string
		want []string
		left int
	}{
		"single and still to come":        {reminder: reminder{At: two.Add(time.Hour)}, want: []string{"1 03:00"}},
		"single and late":                 {reminder: reminder{At: one}, want: []string{"1 02:10"}},
		"single and queued before":        {reminder: reminder{At: one}, seen: "reminded:id"},
		"single and skipped by a restore": {reminder: reminder{At: one}, upto: two},
		"repeating and never run":         {reminder: hourly, want: []string{"1 02:10", "1 03:00"}, left: 1},
		"repeating and up to date":        {reminder: hourly, upto: two, want: []string{"1 03:00"}, left: 1},
		"repeating and queued before":     {reminder: hourly, upto: one, seen: "reminded:id:946692000000", want: []string{"1 03:00"}, left: 1},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(r *fixture) {
				old := c.reminder
				old.ID, old.Zone = "id", "UTC"
				old.Request = chat.Request{At: midnight, Address: chat.ParseAddress("c:ann"), Sender: chat.Sender{Channel: "c", ID: "ann"}, Schedule: "reminder:id"}
				old.Request.Address.Direct = true
				value, err := json.Marshal(old)
				r.must(err)
				entries := map[string]string{"reminder:id": string(value)}
				if !c.upto.IsZero() {
					entries["reminded:id"] = fmt.Sprintf(`{"upto":%q}`, c.upto.Format(time.RFC3339))
				}
				if c.seen != "" {
					r.must(r.Store.Accept(r.Context(), chat.Arrival{Key: c.seen}))
				}
				upgraded, _ := store.UpgradeReminders(entries)
				for _, stored := range upgraded {
					r.must(r.ChangeRecords(r.Context(), chat.RecordChange{Record: stored}))
				}
				r.pass(130 * time.Minute)
				r.start("")
				r.pass(time.Hour)
				r.wantRuns(c.want...)
				if left := r.storedReminders(); len(left) != c.left {
					r.Errorf("the reminders are %v, want %d", left, c.left)
				}
			})
		})
	}
}
