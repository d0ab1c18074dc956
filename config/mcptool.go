package config

// MCPTool is the settings of a tool of the type "mcp".
type MCPTool struct{}

func (*MCPTool) check(l *loader, entry *Tool) { l.fail(&entry.Type, "this type of tool is not available") }

func (*MCPTool) effect() []any { return nil }
