package shell

import (
	"strconv"
	"time"

	"github.com/spool-bot/spool/config"
)

// allowances are the limits on how often people write.
type allowances struct {
	sender, visitor, site allowance
}

type allowance struct {
	*limiters
	perMinute int
}

func newAllowance(perMinute int) allowance {
	return allowance{newLimiters(time.Minute/time.Duration(perMinute), perMinute), perMinute}
}

func newAllowances(cfg *config.Config, channel *config.Channel) allowances {
	all := allowances{sender: newAllowance(cfg.Limits.MessagesPerMinute)}
	if web := channel.Web; web != nil {
		all.visitor, all.site = newAllowance(web.EachVisitor.MessagesPerMinute), newAllowance(web.AllVisitors.MessagesPerMinute)
	}
	return all
}

// count charges the event to each limit that holds for its sender, or else to
// none, and then returns the one that was reached. It charges ahead of the
// commit, so that events that come side by side cannot all pass.
func (in *intake) count() (reached string) {
	take := func(a allowance, key string) bool {
		limiter := a.get(key)
		if !limiter.AllowN(in.At, 1) {
			reached = strconv.Itoa(a.perMinute)
			in.refund()
			return false
		}
		in.counted = append(in.counted, limiter)
		return true
	}
	all, payer := &in.allowances, in.Sender.Payer()
	if take(all.sender, payer) && in.Sender.Visitor() && take(all.visitor, payer) {
		take(all.site, "")
	}
	return reached
}

// refund undoes count, for an event that was not stored.
func (in *intake) refund() {
	for _, limiter := range in.counted {
		limiter.AllowN(in.At, -1)
	}
	in.counted = nil
}
