package turn

import (
	"strings"

	"github.com/spool-bot/spool/core"
)

// noReply is the answer with which a scheduled run stays silent.
const noReply = "NO_REPLY"

// scheduleNote tells the model that nobody has just written.
func (u *run) scheduleNote() string {
	return "[The clock started this turn, at " + u.scope.Now().Format("15:04") + ". Do it now, and schedule nothing. " +
		"Your answer is posted to the chat. If there is nothing to report, answer " + noReply + " alone.]"
}

func (u *run) silent(out core.Output) bool {
	return u.scope.Scheduled && strings.EqualFold(strings.Trim(finalReply(out), " \t\r\n.*`\""), noReply)
}
