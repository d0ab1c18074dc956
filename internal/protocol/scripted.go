package protocol

import (
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/scripted"
	"github.com/spool-bot/spool/internal/kind"
)

// Scripted returns the protocol of models that follow a script, as those of conversation tests do.
func Scripted() kind.Protocol {
	return kind.Protocol{
		Type:    config.StandardTypes().Protocol(config.Scripted),
		Connect: func(cfg *config.Model) model.Provider { return scripted.New(cfg) },
	}
}
