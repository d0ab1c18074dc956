package toolkind

import (
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/media"
	"github.com/spool-bot/spool/internal/kind"
)

// Media is the type of tool that has a model make a picture or a recording.
func Media() kind.Tool {
	return kind.Tool{Type: config.StandardTypes().Tool("media"), New: newMedia}
}

func newMedia(env kind.ToolEnv, entry *config.Tool) tools.Source {
	return media.NewWithClient(env.Config, entry, env.Endpoint(entry.Media.Model), env.Media(entry.Media.Model))
}
