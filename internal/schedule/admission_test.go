package schedule

import (
	"testing"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/tools"
)

func TestAReminderIsSkippedWhereAMessageWouldBeTurnedAway(t *testing.T) {
	run(t, func(r *fixture) {
		r.start("")
		for _, server := range []string{"banned", "acme"} {
			call := tools.Call{Path: "1.1", Args: map[string]any{"action": "set", "text": "Stretch", "in": "1h"}, Scope: &tools.Scope{
				Turn: chat.TurnID(server), Agent: "a", Address: chat.Address{Channel: "c", Chat: "in-" + server}, Origin: &chat.Origin{Server: server},
				Asker: chat.Asker{Sender: chat.Sender{Channel: "c", ID: "ann"}},
			}}
			tool := r.scheduler.Tool(r.scheduler.cfg.Tools[ToolName]).Offer(r.Context(), call.Scope)[0]
			if _, err := tool.Run(r.Context(), call); err != nil {
				r.Fatal(err)
			}
		}
		r.pass(time.Hour)
		queued := r.requests()
		if len(queued) != 1 || queued[0].Origin.Server != "acme" {
			r.Errorf("the reminders that came are %+v", queued)
		}
	})
}

func TestAReminderEndsWhenItsChatIsDenied(t *testing.T) {
	run(t, func(r *fixture) {
		r.start("")
		r.call("t1", "ann", "team", `{"action":"set","text":"Stretch","cron":"@hourly"}`)
		r.pass(time.Hour)
		r.channel = "type: telegram, token: x, allow: {users: '*', deny: [team]}"
		r.start("")
		r.pass(time.Hour)
		r.wantRuns("1 01:00")
	})
}

func TestAReminderWaitsToLearnWhetherItsOwnerHasJoinedADeniedGroup(t *testing.T) {
	for group, want := range map[string]int{"banned": 0, "staff": 1} {
		run(t, func(r *fixture) {
			r.channel = "type: discord, token: x, allow: {users: '*', deny: [banned]}"
			r.start("")
			owner := chat.Request{Sender: chat.Sender{Channel: "c", ID: "ann"}, Address: chat.Address{Channel: "c", Chat: "team"}}
			due := time.Now().Add(time.Minute)
			r.must(r.scheduler.saveReminder(r.Context(), reminder{ID: "r", Request: owner, At: due}, due))
			r.start("")
			r.pass(2 * time.Minute)
			r.wantRuns()
			r.locked(func() { r.groups = []string{group} })
			r.pass(time.Minute)
			if len(r.requests()) != want || len(r.storedReminders()) != 0 {
				r.Errorf("in the group %s, %d ran and %d are left", group, len(r.requests()), len(r.storedReminders()))
			}
		})
	}
}
