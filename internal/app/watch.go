package app

import (
	"context"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/fingerprint"
)

// Watch calls load on each tick, and sends what that gives once it has changed and then stayed the same for a tick:
// half of a file may be valid too. Reading the whole config finds a change in any file that it names.
func Watch(ctx context.Context, running *config.Config, ticks <-chan time.Time, load func() (*config.Config, error), to chan<- Reload) {
	sent := fingerprint.Of(running)
	for last := sent; ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		cfg, err := load()
		state := fingerprint.Of(cfg)
		if err != nil {
			state = err.Error()
		}
		if state != sent && state == last {
			select {
			case to <- Reload{cfg, err}:
			case <-ctx.Done():
			}
			sent = state
		}
		last = state
	}
}
