package app

import (
	"context"
	"net/http"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/panics"
	"github.com/spool-bot/spool/internal/telemetry"
	"github.com/spool-bot/spool/internal/turn"
)

// flushPatience is how long a stop waits for the last traces. With the default shutdown_timeout it fits Docker's ten seconds.
const flushPatience = 1500 * time.Millisecond

// telemeter is the daemon's metrics and traces. It outlives reloads. Where it is nil, nothing is counted.
type telemeter struct {
	*telemetry.Telemetry
	metrics http.Handler
}

func newTelemeter(a *app, cfg *config.Config) *telemeter {
	t := telemetry.New(cfg, a.log)
	return &telemeter{t, t.Handler(a.store, func() map[string]error {
		health := map[string]error{}
		for name, c := range a.latest().channels {
			health[name] = c.health()
		}
		return health
	})}
}

func (t *telemeter) observer() turn.Observer {
	if t == nil {
		return nil
	}
	return t.Telemetry
}

func (t *telemeter) deliveries(channel string) func(outcome string) {
	if t == nil {
		return nil
	}
	return func(outcome string) { t.Tried(channel, outcome) }
}

func (t *telemeter) countPanic(site panics.Site) {
	if t != nil {
		t.Panicked(site)
	}
}

func (t *telemeter) mount(mux *http.ServeMux) { mux.Handle("GET /metrics", t.metrics) }

func (t *telemeter) close() {
	ctx, cancel := context.WithTimeout(context.Background(), flushPatience)
	defer cancel()
	t.Close(ctx)
}
