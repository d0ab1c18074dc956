package config

// WorkflowTool is the settings of a tool of the type "workflow".
type WorkflowTool struct{}

func (*WorkflowTool) check(l *loader, entry *Tool) { l.fail(&entry.Type, "this type of tool is not available") }

func (*WorkflowTool) effect() []any { return nil }
