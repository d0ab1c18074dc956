package kind

import "github.com/spool-bot/spool/config"

// Protocol is an API through which models are reached.
type Protocol struct {
	// Type gives its name, its settings and their checks.
	Type config.ProtocolType
}
