package agents

import (
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/kind"
	"github.com/spool-bot/spool/internal/outage"
)

// Patience says which models' outages a command waits out.
type Patience int

const (
	// WaitForNone fails a call at once. It suits a command that runs to an end, such as a test.
	WaitForNone Patience = iota
	// WaitForReached waits only for a model that has answered this process. It suits a person who is trying a config.
	WaitForReached
	// WaitForAll suits the daemon.
	WaitForAll
)

// waitingOut returns the chain of a model so that turns wait out its outages, if they are to.
func (b *Builder) waitingOut(name string, chain model.Chain) model.Caller {
	settings := b.Config.Models[name]
	if b.Patience == WaitForNone || settings.Outage <= 0 {
		return chain
	}
	health := kind.Shared(b.lifetime, []any{"health", settings}, func() (*outage.Health, kind.Service) {
		return &outage.Health{}, nil
	})
	return &outage.Model{Chain: chain, Limit: settings.Outage, OnlyOnceReached: b.Patience == WaitForReached, Health: health}
}
