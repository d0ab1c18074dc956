package store

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/spool-bot/spool/core/chat"
)

// Format 1 kept a reminder in two entries of [State], whose keys were these prefixes and its id.
// The first held the reminder, and the second the time until which it had been run.
const (
	Format1Reminder = "reminder:"
	Format1Cursor   = "reminded:"
)

// UpgradeReminders turns the reminders of format 1 into the records of format 2. It is given the entries of
// [State] with either prefix, and returns the records to store and the keys of the entries to delete.
// An entry that cannot be read could never run. It is left where it is, and does not hold up the upgrade.
func UpgradeReminders(entries map[string]string) (records []chat.Record, obsolete []string) {
	for key, value := range entries {
		id, isReminder := strings.CutPrefix(key, Format1Reminder)
		if !isReminder {
			obsolete = append(obsolete, key)
			continue
		}
		var reminder struct {
			Request chat.Request `json:"request"`
			At      time.Time    `json:"at"`
			Cron    string       `json:"cron"`
		}
		if json.Unmarshal([]byte(value), &reminder) != nil {
			continue
		}
		obsolete = append(obsolete, key)

		var cursor struct {
			Upto time.Time `json:"upto"`
		}
		if json.Unmarshal([]byte(entries[Format1Cursor+id]), &cursor) != nil {
			cursor.Upto = reminder.Request.At // It has not run since it was set.
		}
		due := reminder.At
		if reminder.Cron != "" {
			// The scheduler moves this on to the first occurrence that has not been run.
			due = cursor.Upto.Add(time.Nanosecond)
		} else if !due.After(cursor.Upto) {
			continue // A restore has skipped it.
		}
		records = append(records, chat.Record{
			Kind: "reminders", Key: id, Due: due, Value: json.RawMessage(value),
			Person: reminder.Request.Sender.Key(), Thread: reminder.Request.Address.ThreadID(),
		})
	}
	return records, obsolete
}
