package config

// CodeTool is the settings of a tool of the type "code".
type CodeTool struct{}

func (*CodeTool) check(l *loader, entry *Tool) { l.fail(&entry.Type, "this type of tool is not available") }

func (*CodeTool) effect() []any { return nil }
