package policy

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
)

func person(id string) chat.Sender { return chat.Sender{Channel: "work", ID: id} }

func TestARequestIsJudgedByItsSenderAndItsPlace(t *testing.T) {
	all := []string{"*"}
	shared := chat.Request{
		Sender:  chat.Sender{Channel: "work", ID: "ann", Groups: []string{"staff"}},
		Address: chat.Address{Channel: "work", Chat: "room", Thread: "topic"},
		Origin:  &chat.Origin{Server: "acme", Aliases: []string{"category"}},
	}
	direct, guest, bot, format1, elsewhere, scheduled := shared, shared, shared, shared, shared, shared
	direct.Address.Direct = true
	guest.Sender.Guest = true
	bot.Sender.Bot = true
	format1.Origin = nil
	elsewhere.Sender.Channel = "gone"
	scheduled.Sender, scheduled.Schedule = chat.ScheduleSender("work", "daily"), "daily"

	for name, c := range map[string]struct {
		request chat.Request
		allow   config.Allow
		want    Admission
	}{
		"by group":                  {shared, config.Allow{Users: []string{"staff"}}, Admitted},
		"not listed":                {shared, config.Allow{Users: []string{"bob"}}, Stranger},
		"in a denied group":         {shared, config.Allow{Users: []string{"ann"}, Deny: []string{"staff"}}, Stranger},
		"a guest":                   {guest, config.Allow{Users: all}, Stranger},
		"a welcome guest":           {guest, config.Allow{Users: all, Guests: true}, Admitted},
		"a bot":                     {bot, config.Allow{Users: all}, Stranger},
		"on a channel that is gone": {elsewhere, config.Allow{Users: all}, Stranger},
		"by alias":                  {shared, config.Allow{Users: all, Chats: []string{"category"}, Servers: []string{"acme"}}, Admitted},
		"in another chat":           {shared, config.Allow{Users: all, Chats: []string{"lobby"}}, WrongChat},
		"on another server":         {shared, config.Allow{Users: all, Servers: []string{"other"}}, WrongChat},
		"on a denied server":        {shared, config.Allow{Users: all, Deny: []string{"acme"}}, WrongChat},
		"direct chats are shut":     {direct, config.Allow{Users: all, DMs: new(false)}, WrongChat},
		"direct chats are open":     {direct, config.Allow{Users: all, Chats: []string{"lobby"}, DMs: new(true)}, Admitted},
		"no origin to go by":        {format1, config.Allow{Users: all, Chats: []string{"category"}, Servers: []string{"acme"}}, Admitted},
		"no origin, a denied chat":  {format1, config.Allow{Users: all, Deny: []string{"room"}}, WrongChat},
		"a schedule":                {scheduled, config.Allow{Chats: []string{"lobby"}}, Admitted},
	} {
		cfg := &config.Config{Channels: map[string]*config.Channel{"work": {Allow: c.allow}}}
		got := AdmitRequest(cfg, c.request)
		if got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestAVoteFollowsTodaysRule(t *testing.T) {
	now := time.Now()
	cfg := &config.Config{
		Roles: config.Roles{"finance": {"work:ann", "work:bob"}},
		Tools: map[string]*config.Tool{"pay": {Approval: &config.Approval{Approvers: []string{"finance"}, Quorum: 2}}},
	}
	open := &chat.Approval{Rule: "pay", Asker: person("ann"), Expires: now.Add(time.Hour)}
	expired := &chat.Approval{Rule: "pay", Asker: person("ann"), Expires: now}
	ruleless := &chat.Approval{Rule: "gone", Asker: person("ann"), Expires: open.Expires}
	program := chat.Sender{Channel: "work", ID: "ann", Program: true}
	for name, c := range map[string]struct {
		approval *chat.Approval
		decision Decision
		quorum   int
		err      error
	}{
		"an approver":                {open, Decision{By: person("bob"), Approve: true}, 2, nil},
		"someone else":               {open, Decision{By: person("eve")}, 0, ErrNotApprover},
		"approving one's own":        {open, Decision{By: person("ann"), Approve: true}, 0, ErrNotApprover},
		"denying one's own":          {open, Decision{By: person("ann")}, 2, nil},
		"too late":                   {expired, Decision{By: person("bob")}, 0, ErrClosed},
		"no approval":                {nil, Decision{By: person("bob")}, 0, ErrClosed},
		"without a rule, the asker":  {ruleless, Decision{By: person("ann"), Approve: true}, 1, nil},
		"without a rule, not others": {ruleless, Decision{By: person("bob"), Approve: true}, 0, ErrNotApprover},
		"without a rule, no program": {ruleless, Decision{By: program, Approve: true}, 0, ErrNotApprover},
	} {
		vote, err := Vote(cfg, c.approval, c.decision, now)
		if !errors.Is(err, c.err) || err == nil && vote.Quorum != c.quorum {
			t.Errorf("%s: got %+v and %v", name, vote, err)
		}
	}

	vote, err := Vote(cfg, open, Decision{By: person("bob"), Reason: "too\n  dear" + strings.Repeat("!", maxReason)}, now)
	if err != nil || len(vote.Reason) != maxReason || !strings.HasPrefix(vote.Reason, "too dear!") {
		t.Errorf("a long reason gives %+v and %v", vote, err)
	}
}

func TestLinkingAccountsOnlyTakesRightsAway(t *testing.T) {
	phone := chat.Sender{Channel: "phone", ID: "1"}
	cfg := &config.Config{
		People: map[string][]string{"ann": {"work:ann", "phone:1"}},
		Tools: map[string]*config.Tool{
			"others": {Approval: &config.Approval{Approvers: []string{"phone:1"}}},
			"listed": {Approval: &config.Approval{Approvers: []string{"work:ann"}, Self: true}},
			"asker":  {Approval: &config.Approval{Self: true}},
		},
	}
	for rule := range cfg.Tools {
		if MayVote(cfg, &chat.Approval{Rule: rule, Asker: person("ann")}, phone, true) {
			t.Errorf("under the rule %q, the asker's other account may approve", rule)
		}
	}
}

func TestOneIDUnderTwoBotsIsOnePerson(t *testing.T) {
	cfg := &config.Config{
		Channels: map[string]*config.Channel{"work": {Type: "slack"}, "help": {Type: "slack"}, "club": {Type: "discord"}},
		Tools:    map[string]*config.Tool{"pay": {Approval: &config.Approval{Approvers: []string{"work:*", "help:*", "club:*"}, Quorum: 2}}},
	}
	a := &chat.Approval{Rule: "pay", Asker: person("ann"), State: chat.ApprovalOpen, Expires: time.Now().Add(time.Hour)}
	if MayVote(cfg, a, chat.Sender{Channel: "help", ID: "ann"}, true) {
		t.Error("the asker may approve through the other bot")
	}
	for _, channel := range []string{"work", "help", "club"} {
		vote, err := Vote(cfg, a, Decision{By: chat.Sender{Channel: channel, ID: "bob"}, Approve: true}, time.Now())
		if err != nil {
			t.Fatal(err)
		}
		a.Cast(*vote)
		if (a.State == chat.ApprovalGranted) != (channel == "club") {
			t.Errorf("after the vote in %s, it is %s", channel, a.State)
		}
	}
}
