package config

// KnowledgeTool is the settings of a tool of the type "knowledge".
type KnowledgeTool struct{}

func (*KnowledgeTool) check(l *loader, entry *Tool) { l.fail(&entry.Type, "this type of tool is not available") }

func (*KnowledgeTool) effect() []any { return nil }
