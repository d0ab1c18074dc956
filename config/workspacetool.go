package config

// WorkspaceTool is the settings of a tool of the type "workspace".
type WorkspaceTool struct{}

func (*WorkspaceTool) check(l *loader, entry *Tool) { l.fail(&entry.Type, "this type of tool is not available") }

func (*WorkspaceTool) effect() []any { return nil }
