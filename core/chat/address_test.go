package chat_test

import (
	"reflect"
	"regexp"
	"testing"
	"time"

	"github.com/spool-bot/spool/core/chat"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func person(id string) chat.Sender { return chat.Sender{Channel: "work", ID: id} }

func minute(n int) time.Time { return time.Date(2026, 1, 31, 9, n, 0, 0, time.UTC) }

func TestAddress(t *testing.T) {
	for text, address := range map[string]chat.Address{
		"phone:-100":      {Channel: "phone", Chat: "-100"},
		"work:C1:17.0001": {Channel: "work", Chat: "C1", Thread: "17.0001"},
		"web:c:a:b":       {Channel: "web", Chat: "c", Thread: "a:b"},
		// Neither of these is the other, nor the thread "b" in the chat "19".
		"teams:19%3Ab":             {Channel: "teams", Chat: "19:b"},
		"teams:19%253Ab":           {Channel: "teams", Chat: "19%3Ab"},
		"mail:a%3Ab@x.org:<1:2@x>": {Channel: "mail", Chat: "a:b@x.org", Thread: "<1:2@x>"},
		"terminal:50%25":           {Channel: "terminal", Chat: "50%25"},
	} {
		equal(t, "parsed", chat.ParseAddress(text), address)
		address.Message, address.Direct = "7", true
		equal(t, "its thread", address.ThreadID(), chat.ThreadID(text))
	}
}

func TestTerminalThreadsKeepTheirStoredIDs(t *testing.T) {
	equal(t, "its thread", chat.Address{Channel: "terminal", Chat: "notes: 50%"}.ThreadID(), "terminal:notes: 50%")
}

func TestSender(t *testing.T) {
	s := chat.Sender{Channel: "work", ID: "U1", Name: " Ann\n\tLee ", Groups: []string{"S1"}}
	equal(t, "keys", s.Keys(), []string{"work:U1", "work:S1"})
	equal(t, "label", s.Label(), "Ann Lee")
	s.Name = "\n"
	equal(t, "label without a name", s.Label(), "U1")
}

func TestMay(t *testing.T) {
	staff := chat.Asker{Roles: []string{"staff"}}
	equal(t, "no restriction", chat.Asker{}.May(nil), true)
	equal(t, "no role", chat.Asker{}.May([]string{"staff"}), false)
	equal(t, "one of the roles", staff.May([]string{"finance", "staff"}), true)
	equal(t, "another role", staff.May([]string{"finance"}), false)
}

func TestIDs(t *testing.T) {
	turnForm, approvalForm := regexp.MustCompile(`^[0-9a-hjkmnp-tv-z]{16}$`), regexp.MustCompile(`^[0-9a-hjkmnp-tv-z]{8}$`)
	var last chat.TurnID
	for shift := range 43 {
		at := minute(0).UnixMilli() + 1<<shift
		id, twin := chat.NewTurnID(time.UnixMilli(at)), chat.NewTurnID(time.UnixMilli(at))
		if !turnForm.MatchString(string(id)) || id <= last || id == twin {
			t.Errorf("turn ids %q and %q, after %q", id, twin, last)
		}
		last = id
		if a, b := chat.NewApprovalID(), chat.NewApprovalID(); !approvalForm.MatchString(a) || a == b {
			t.Errorf("approval ids %q and %q", a, b)
		}
	}
}
