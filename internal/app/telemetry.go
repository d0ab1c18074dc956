package app

import (
	"net/http"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/turn"
)

// telemeter is the daemon's metrics and traces. It outlives reloads. Where it is nil, nothing is counted.
type telemeter struct{}

func newTelemeter(*app, *config.Config) *telemeter { return nil }

func (*telemeter) observer() turn.Observer { return nil }

func (*telemeter) deliveries(string) func(outcome string) { return nil }

func (*telemeter) reloaded(*config.Config, error) {}

func (*telemeter) mount(*http.ServeMux) {}

func (*telemeter) close() {}
