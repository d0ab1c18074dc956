package kind

import "github.com/spool-bot/spool/config"

// Platform is a chat service.
type Platform struct {
	// Type gives its name, its settings and their checks.
	Type config.ChannelType
}
