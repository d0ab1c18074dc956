package memory_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/label"
)

// lookUp remembers a turn whose second reply calls a tool and gets a result.
func (t *thread) lookUp(tool string, result model.Message) {
	result.Role, result.CallID = model.RoleTool, "b"
	t.remember(
		model.Message{Role: model.RoleUser, Text: "the question"},
		model.Message{Role: model.RoleAssistant, Calls: []model.Call{{ID: "a", Name: "think", Args: "{}"}}},
		model.Message{Role: model.RoleTool, CallID: "a", Text: "ok"},
		model.Message{Role: model.RoleAssistant, Calls: []model.Call{{ID: "b", Name: tool, Args: "{}"}}},
		result,
		model.Message{Role: model.RoleAssistant, Text: "the answer"},
	)
	t.exchanges[len(t.exchanges)-1].Turn = chat.TurnID(fmt.Sprint("turn", len(t.exchanges)))
}

func recallWithStubs(t *testing.T, st *thread) memory.Recollection {
	t.Helper()
	recalled, err := (&memory.Memory{Store: st, Window: 50, Stubs: true}).Recall(t.Context(), "t", "", chat.Asker{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return recalled
}

func TestResultsAgeInBlocks(t *testing.T) {
	var st thread
	var previous [][]model.Message
	rows, changes := strings.Repeat("row ", 2500), 0
	for turn := range 48 {
		st.lookUp("lookup", model.Message{Text: rows})
		exchanges := recallWithStubs(t, &st).Exchanges
		if turn > 0 && !reflect.DeepEqual(exchanges[:turn], previous) {
			changes++
		}
		previous = exchanges
		whole := strings.Count(fmt.Sprint(exchanges), rows)
		if whole < min(turn+1, 2) || whole > 5 {
			t.Errorf("after turn %d, %d results are whole", turn, whole)
		}
	}
	if changes != 11 {
		t.Errorf("the history's start changed %d times in 48 turns, want 11", changes)
	}
}

func TestWhatAStubKeeps(t *testing.T) {
	long := strings.Repeat("row ", 1000)
	const key = `{"key":"turn1-2.1","page":1}`
	for name, c := range map[string]struct {
		tool          string
		result        model.Message
		want, without string
	}{
		"its key":            {"lookup", model.Message{Text: long}, key, long},
		"an error's code":    {"lookup", model.Message{Text: `{"ok":false,"error":"http_status","message":"` + long, Failed: true}, "http_status", long},
		"an error's advice":  {"lookup", model.Message{Text: long + "Try tomorrow.", Failed: true}, "Try tomorrow.", long},
		"an unknown outcome": {"workflow", model.Message{Text: long + "outcome_unknown" + long}, "do not repeat", long},
		"nothing withheld":   {"lookup", model.Message{Text: long, Needs: [][]string{{"staff"}}}, "withheld", key},
		"a whole skill":      {"load_skill", model.Message{Text: long}, long, key},
		"untrusted text":     {"lookup", model.Message{Text: long, Needs: label.Untrusted("lookup")}, key, long},
	} {
		var st thread
		for range 6 {
			st.lookUp(c.tool, c.result)
		}
		recalled := recallWithStubs(t, &st)
		got := recalled.Exchanges[0][4]
		if !strings.Contains(got.Text, c.want) || strings.Contains(got.Text, c.without) || got.Failed != c.result.Failed || !reflect.DeepEqual(got.Needs, c.result.Needs) {
			t.Errorf("%s: got %+v", name, got)
		}
		if label.FirstSource(recalled.Needs) != label.FirstSource(c.result.Needs) {
			t.Errorf("%s: the labels are %v", name, recalled.Needs)
		}
	}
}
