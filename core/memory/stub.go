package memory

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/model"
)

const (
	// The results of the latest freshTurns turns stay whole. Older ones become stubs ageBlock turns
	// at a time, so that between two blocks each request starts as the last one did.
	freshTurns, ageBlock = 2, 4
	// maxUnstubbed is the size, in bytes, of the largest result that never becomes a stub.
	maxUnstubbed = 1000
	// stubStart is how many bytes of its result a stub shows, and errorEnds how many of each end of an error.
	stubStart, errorEnds = 80, 250

	// These names belong to the tools package and its subpackages, which import this one.
	resultReader, skillLoader, unknownOutcome = "workspace_read_tool_result", "load_skill", "outcome_unknown"
)

// firstFresh returns the number of the oldest turn whose results are recalled whole.
func firstFresh(span Span) uint64 {
	aged := max(span.End-span.First, freshTurns) - freshTurns
	return span.First + aged/ageBlock*ageBlock
}

// withStubs returns a turn's messages, in which each large result has its [model.Message.Stub].
// If the turn has aged, the stubs replace the results, except for skills, whose instructions still apply.
//
// A result's key follows from its place, as a turn remembers its replies and their results in the order of its journal.
func withStubs(messages []model.Message, turn chat.TurnID, aged bool) []model.Message {
	if turn == "" || !slices.ContainsFunc(messages, needsStub) {
		return messages
	}
	messages = slices.Clone(messages)
	var calls []model.Call
	reply, result := 0, 0
	for i, m := range messages {
		if m.Role == model.RoleAssistant {
			reply, result, calls = reply+1, 0, m.Calls
		}
		if m.Role == model.RoleTool {
			result++
		}
		if !needsStub(m) || result > len(calls) {
			continue
		}
		text := stub(m, fmt.Sprintf("%s-%d.%d", turn, reply, result))
		if aged && calls[result-1].Name != skillLoader {
			messages[i].Text = text
		} else {
			messages[i].Stub = text
		}
	}
	return messages
}

func needsStub(m model.Message) bool { return m.Role == model.RoleTool && len(m.Text) > maxUnstubbed }

// stub returns what stands for a result. An error keeps its code, which comes first, and its advice, which comes last.
func stub(result model.Message, key string) string {
	kept := chat.Prefix(result.Text, stubStart) + "…"
	if result.Failed {
		kept = abridge(result.Text, 2*errorEnds)
	}
	if strings.Contains(result.Text, unknownOutcome) {
		kept += "\n[This result mentions " + unknownOutcome + ". Such a call may have taken effect, so do not repeat it.]"
	}
	return fmt.Sprintf("%s\n[Shortened. To read it all, call %s with {\"key\":%q,\"page\":1}.]", kept, resultReader, key)
}
