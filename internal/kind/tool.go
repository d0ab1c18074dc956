package kind

import "github.com/spool-bot/spool/config"

// Tool is a type of tool.
type Tool struct {
	// Type gives its name, its settings and their checks.
	Type config.ToolType
}
