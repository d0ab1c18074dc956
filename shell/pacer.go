package shell

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/backoff"
)

// burst is how many writes may follow one another at once before pacing sets in.
const burst = 3

// pacer spaces out one bot's writes, and holds them back for as long as the platform has asked.
type pacer struct {
	direct, shared *limiters // by chat
	bot, previews  *limiters // under ""
	threadsApart   bool

	mu     sync.Mutex
	holds  map[string]time.Time // by chat, and under "" for all
	common sharedLimits         // the same, of all nodes
}

func newPacer(c sharedLimits, t Traits) *pacer {
	return &pacer{
		direct: newLimiters(c.within("direct"), t.DirectPace, burst), shared: newLimiters(c.within("shared"), t.SharedPace, burst),
		bot: newLimiters(c.within("bot"), t.BotPace, burst), previews: newLimiters(c.within("previews"), t.PreviewPace, burst),
		threadsApart: t.ThreadsApart, holds: map[string]time.Time{}, common: c.within("hold"),
	}
}

// key returns what the platform counts as an address's chat.
func (p *pacer) key(to chat.Address) string {
	if p.threadsApart && to.Thread != "" {
		return to.Thread
	}
	return to.Chat
}

func (p *pacer) chats(to chat.Address) *limiters {
	if to.Direct {
		return p.direct
	}
	return p.shared
}

// heed notes the retry-after in an error, and reports whether there was one.
func (p *pacer) heed(ctx context.Context, to chat.Address, err error) bool {
	wait, allChats := classify(err).RetryAfter()
	if wait <= 0 {
		return false
	}
	key, now := p.key(to), time.Now()
	if allChats {
		key = ""
	}
	p.mu.Lock()
	maps.DeleteFunc(p.holds, func(_ string, until time.Time) bool { return until.Before(now) })
	if until := now.Add(wait); until.After(p.holds[key]) {
		p.holds[key] = until
	}
	p.mu.Unlock()
	if c := p.common; c.cluster != nil {
		_ = c.cluster.Block(ctx, c.prefix+key, wait) // Failing that, the platform tells the others itself.
	}
	return true
}

// held returns how much longer nothing may be sent to a chat. It is not positive if something may.
func (p *pacer) held(ctx context.Context, to chat.Address) time.Duration {
	p.mu.Lock()
	held := max(time.Until(p.holds[p.key(to)]), time.Until(p.holds[""]))
	p.mu.Unlock()
	if c := p.common; c.cluster != nil && held <= 0 {
		if reach, err := c.cluster.Booked(ctx, c.prefix+p.key(to), c.prefix); err == nil {
			return max(reach[0], reach[1])
		}
	}
	return held
}

// outwait returns once the platform's retry-after for a chat has passed.
func (p *pacer) outwait(ctx context.Context, to chat.Address) error {
	for held := p.held(ctx, to); held > 0 && backoff.Sleep(ctx, held); {
		held = p.held(ctx, to)
	}
	return ctx.Err()
}

// wait returns when a write that is owed may be made. The chat's own wait
// comes first, so that a slow chat takes nothing from the bot's allowance.
func (p *pacer) wait(ctx context.Context, to chat.Address) error {
	for {
		if err := p.outwait(ctx, to); err != nil || p.chats(to).every+p.bot.every == 0 {
			return err
		}
		if err := p.chats(to).wait(ctx, p.key(to)); err != nil {
			return err
		}
		// Writes that meet a retry-after here queue anew, or they would all leave at its end.
		if err := p.bot.wait(ctx, ""); err != nil || p.held(ctx, to) <= 0 {
			return err
		}
	}
}

// spare reports whether a write that is not owed would leave room for one that is.
func (p *pacer) spare(ctx context.Context, to chat.Address) bool {
	return p.chats(to).spare(ctx, p.key(to)) && p.bot.spare(ctx, "") && p.held(ctx, to) <= 0
}

// allowEdit takes the allowance for a preview's edit, if it can be spared.
func (p *pacer) allowEdit(ctx context.Context, to chat.Address) bool {
	return p.spare(ctx, to) && p.previews.allow(ctx, "") && p.chats(to).allow(ctx, p.key(to)) && p.bot.allow(ctx, "")
}
