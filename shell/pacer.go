package shell

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/spool-bot/spool/core/chat"
)

// burst is how many writes may follow one another at once before pacing sets in.
const burst = 3

// limiters is one rate limit for each of many keys. It forgets those that are at rest.
type limiters struct {
	every time.Duration
	burst int

	mu      sync.Mutex
	byKey   map[string]*rate.Limiter
	pruneAt int
}

// newLimiters allows one event in every so long, or with zero any number.
func newLimiters(every time.Duration, burst int) *limiters {
	return &limiters{every: every, burst: burst, byKey: map[string]*rate.Limiter{}}
}

func (l *limiters) get(key string) *rate.Limiter {
	if l.every == 0 {
		key = ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byKey[key] == nil {
		if len(l.byKey) >= l.pruneAt {
			maps.DeleteFunc(l.byKey, func(_ string, r *rate.Limiter) bool { return r.Tokens() >= float64(l.burst) })
			l.pruneAt = 2*len(l.byKey) + 100
		}
		l.byKey[key] = rate.NewLimiter(rate.Every(l.every), l.burst)
	}
	return l.byKey[key]
}

// pacer spaces out one bot's writes, and holds them back for as long as the platform has asked.
type pacer struct {
	direct, shared *limiters
	bot, previews  *rate.Limiter
	threadsApart   bool

	mu    sync.Mutex
	holds map[string]time.Time // by chat, and under "" for all
}

func newPacer(t Traits) *pacer {
	return &pacer{
		direct: newLimiters(t.DirectPace, burst), shared: newLimiters(t.SharedPace, burst),
		bot: rate.NewLimiter(rate.Every(t.BotPace), burst), previews: rate.NewLimiter(rate.Every(t.PreviewPace), burst),
		threadsApart: t.ThreadsApart, holds: map[string]time.Time{},
	}
}

// key returns what the platform counts as an address's chat.
func (p *pacer) key(to chat.Address) string {
	if p.threadsApart && to.Thread != "" {
		return to.Thread
	}
	return to.Chat
}

func (p *pacer) chat(to chat.Address) *rate.Limiter {
	if to.Direct {
		return p.direct.get(p.key(to))
	}
	return p.shared.get(p.key(to))
}

// heed notes the retry-after in an error, and reports whether there was one.
func (p *pacer) heed(to chat.Address, err error) bool {
	wait, allChats := classify(err).RetryAfter()
	if wait <= 0 {
		return false
	}
	key, now := p.key(to), time.Now()
	if allChats {
		key = ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.holds, func(_ string, until time.Time) bool { return until.Before(now) })
	if until := now.Add(wait); until.After(p.holds[key]) {
		p.holds[key] = until
	}
	return true
}

// held returns how much longer nothing may be sent to a chat. It is negative if something may.
func (p *pacer) held(to chat.Address) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(time.Until(p.holds[p.key(to)]), time.Until(p.holds[""]))
}

// outwait returns once the platform's retry-after for a chat has passed.
func (p *pacer) outwait(ctx context.Context, to chat.Address) error {
	for held := p.held(to); held > 0 && sleep(ctx, held); {
		held = p.held(to)
	}
	return ctx.Err()
}

// wait returns when a write that is owed may be made. The chat's own wait
// comes first, so that a slow chat takes nothing from the bot's allowance.
func (p *pacer) wait(ctx context.Context, to chat.Address) error {
	for {
		if err := p.outwait(ctx, to); err != nil {
			return err
		}
		if err := p.chat(to).Wait(ctx); err != nil {
			return err
		}
		// Writes that meet a retry-after here queue anew, or they would all leave at its end.
		if err := p.bot.Wait(ctx); err != nil || p.held(to) <= 0 {
			return err
		}
	}
}

// spare reports whether a write that is not owed would leave room for one that is.
func (p *pacer) spare(to chat.Address) bool {
	room := func(r *rate.Limiter) bool { return r.Limit() == rate.Inf || r.Tokens() >= 2 }
	return p.held(to) <= 0 && room(p.chat(to)) && room(p.bot)
}

// allowEdit takes the allowance for a preview's edit, if it can be spared.
func (p *pacer) allowEdit(to chat.Address) bool {
	return p.spare(to) && p.previews.Allow() && p.chat(to).Allow() && p.bot.Allow()
}
