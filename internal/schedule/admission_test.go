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
