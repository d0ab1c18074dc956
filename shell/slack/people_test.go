package slack_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakeslack"
	"github.com/spool-bot/spool/shell"
)

func (b *bot) describe(user int) chat.Sender {
	b.t.Helper()
	sender, err := b.Describe(b.t.Context(), chat.Sender{Channel: "work", ID: b.server.UserID(user)}, fakeslack.Team)
	b.must(err)
	return sender
}

func TestDescribeCaches(t *testing.T) {
	b := newBot(t)
	b.server.SetGroup("S1", 1, 2)
	b.server.SetGroup("S2", 2)
	want := chat.Sender{Channel: "work", ID: b.server.UserID(1), Name: "User 1", Email: "user1@example.com", Groups: []string{"S1"}}
	for range 2 {
		if got := b.describe(1); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v", got)
		}
	}
	b.describe(2)
	b.wantCalls("users.info", 2)
	b.wantCalls("usergroups.list", 1)
}

func TestWhoIsAGuest(t *testing.T) {
	b := listening(t)
	for user, c := range []struct {
		profile, message object
		guest            bool
	}{
		{},
		{profile: object{"is_restricted": true}, guest: true},
		{profile: object{"is_ultra_restricted": true}, guest: true},
		{profile: object{"is_stranger": true}, guest: true},
		{profile: object{"team_id": "T0OTHER"}, guest: true},
		{message: object{"user_team": "T0OTHER"}, guest: true},
		{profile: object{"team_id": "T0OTHER", "enterprise_user": object{"teams": []string{fakeslack.Team}}}, message: object{"team": "T0OTHER"}},
	} {
		b.server.SetProfile(user, c.profile)
		b.server.SayWith(fake.Message{Place: fake.Thread(0), User: user, Text: "hi"}, c.message)
		e := b.one()
		if sender, err := b.Describe(t.Context(), e.Sender, e.Server); err != nil || sender.Guest != c.guest {
			t.Errorf("%+v gave %+v, %v", c, sender, err)
		}
	}
}

func TestAMissingScopeCostsOnlyItsPiece(t *testing.T) {
	for _, method := range []string{"users.info", "usergroups.list"} {
		b := newBot(t)
		b.server.SetGroup("S1", 1, 2)
		b.server.Refuse("missing_scope", method)
		for user := 1; user <= 2; user++ {
			got, blind := b.describe(user), method == "users.info"
			if got.Guest != blind || (got.Name == "") != blind || (len(got.Groups) == 1) != blind {
				t.Errorf("without %s: %+v", method, got)
			}
		}
		b.wantCalls(method, 1)
	}
}

func TestAnOutageIsNoVerdictOnASender(t *testing.T) {
	for _, method := range []string{"users.info", "usergroups.list"} {
		b := newBot(t)
		b.server.SetGroup("S1", 1)
		b.server.Refuse("internal_error", method)
		if got, err := b.Describe(t.Context(), chat.Sender{ID: b.server.UserID(1)}, ""); err == nil {
			t.Errorf("without %s: %+v", method, got)
		}
		b.server.Intercept(nil)
		if got := b.describe(1); got.Guest || len(got.Groups) != 1 {
			t.Errorf("after %s is back: %+v", method, got)
		}
	}
}

func TestBefore(t *testing.T) {
	b := newBot(t)
	b.server.SetPageSize(2)
	to := b.at(fake.Thread(1))
	say := func(user int, text string) string {
		return b.server.Say(fake.Message{Place: fake.Thread(1), User: user, Text: text}).ID
	}
	say(2, "a & b")
	b.send(to, "k", card)
	say(3, "c")
	to.Message = say(1, "sum it up")
	say(2, "later")
	all := []string{"User 1: question", "User 2: a & b", "User 3: c"}
	for limit, want := range map[int][]string{10: all, 2: all[1:]} {
		remarks, err := b.Before(t.Context(), shell.Event{Address: to}, limit)
		b.must(err)
		var got []string
		for _, r := range remarks {
			got = append(got, r.Sender.Label()+": "+r.Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("the last %d are %q", limit, got)
		}
	}
}
