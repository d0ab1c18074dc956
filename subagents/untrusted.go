package subagents

import (
	"slices"

	"github.com/spool-bot/spool/core"
	"github.com/spool-bot/spool/core/tools"
)

// toolsUsed returns the names that a sub-agent has called, each once.
func toolsUsed(out core.Output) []string {
	used := []string{}
	for _, m := range out.Messages {
		for _, c := range m.Calls {
			if !slices.Contains(used, c.Name) {
				used = append(used, c.Name)
			}
		}
	}
	return used
}

// offeredToolsUsed is like toolsUsed, but leaves out the names that the model made up, which are free text.
func offeredToolsUsed(call tools.Call, replies int) []string {
	used := []string{}
	for n := range replies {
		step, _ := call.Journal.Step(call.Path.Child(n + 1))
		for i, fingerprint := range step.Tools {
			name := step.Reply.Message.Calls[i].Name
			if fingerprint != "" && !slices.Contains(used, name) {
				used = append(used, name)
			}
		}
	}
	return used
}
