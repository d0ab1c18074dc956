package builtin

import (
	"context"
	"strings"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/tools"
)

func (b *builtin) todos() *tools.Tool {
	const maxText = 120
	item := object(`"text":{"type":"string"},"status":{"type":"string","enum":["pending","in_progress","completed"]}`, "text", "status")
	params := object(`"todos":{"type":"array","maxItems":20,"items":`+item+`}`, "todos")
	return b.tool("Show the user your whole checklist, for work of several steps.", params, func(_ context.Context, call tools.Call) (tools.Result, error) {
		var args struct {
			Todos []struct{ Text, Status string }
		}
		if err := call.Decode(&args); err != nil {
			return tools.Result{}, err
		}
		marks := map[string]string{"pending": "☐", "in_progress": "▸", "completed": "☑"}
		lines := make([]string, len(args.Todos))
		for i, todo := range args.Todos {
			lines[i] = marks[todo.Status] + " " + chat.Literal(chat.Prefix(strings.Join(strings.Fields(todo.Text), " "), maxText))
		}
		call.Progress.Plan(strings.Join(lines, "\n"))
		return tools.Result{}, nil
	})
}
