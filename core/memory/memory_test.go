package memory_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/openai"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

// thread is a store of one thread.
type thread struct {
	span      memory.Span
	exchanges []memory.Exchange
}

func (t *thread) Span(context.Context, chat.ThreadID) (memory.Span, error) { return t.span, nil }

func (t *thread) Exchanges(_ context.Context, _ chat.ThreadID, from, to uint64) (found []memory.Exchange, _ error) {
	for _, e := range t.exchanges {
		e.Messages = slices.Clone(e.Messages)
		if from <= e.Number && e.Number < to {
			found = append(found, e)
		}
	}
	return found, nil
}

func (t *thread) SaveSummary(_ context.Context, _ chat.ThreadID, summary memory.Summary) error {
	t.span.Summary = summary
	return nil
}

func (t *thread) remember(messages ...model.Message) {
	t.exchanges = append(t.exchanges, memory.Exchange{Number: t.span.End, Messages: messages})
	t.span.End++
}

const room = 2000

// strictModel returns the real client of a small model that fails the test on any request that some provider would refuse.
func strictModel(t *testing.T) (*fakemodel.Server, model.Chain) {
	server, path := fakemodel.New(t), filepath.Join(t.TempDir(), "spool.yaml")
	server.Script(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Reply{Text: "the gist"} })
	text := fmt.Sprintf("models: {main: {provider: openai, model: m, base_url: %q, api_key: %q, context_window: %d}}\nagents: {a: {}}", server.URL(), fakemodel.Key, room)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	m := cfg.Models["main"]
	return server, model.Chain{model.NewEndpoint(m, openai.New(m), slog.New(slog.DiscardHandler))}
}

// anyMessage need not fit its neighbours: calls lack results, ids repeat, and texts are empty or broken.
func anyMessage(t *rapid.T) model.Message {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", " ", "\xff", strings.Repeat("é", 900)}))
	id := rapid.SampledFrom([]string{"a", "b", "", "not valid"})
	m := model.Message{Role: rapid.SampledFrom([]model.Role{model.RoleUser, model.RoleAssistant, model.RoleTool}).Draw(t, "role"), Text: text.Draw(t, "text")}
	switch m.Role {
	case model.RoleAssistant:
		for range rapid.IntRange(0, 3).Draw(t, "calls") {
			args := rapid.SampledFrom([]string{"{}", "", `{"a":`, "[1]", "null"}).Draw(t, "args")
			m.Calls = append(m.Calls, model.Call{ID: id.Draw(t, "id"), Name: rapid.String().Draw(t, "name"), Args: args})
		}
	case model.RoleTool:
		m.CallID = id.Draw(t, "id")
		if rapid.Bool().Draw(t, "restricted") {
			m.Text, m.Needs = "staff-only", [][]string{{"staff"}}
		}
	}
	return m
}

func TestAnyHistoryCutAnywhereGivesAValidRequest(t *testing.T) {
	server, chain := strictModel(t)
	rapid.Check(t, func(t *rapid.T) {
		var st thread
		for range rapid.IntRange(0, 40).Draw(t, "events") {
			switch rapid.IntRange(0, 11).Draw(t, "event") {
			case 0: // /new
				for i := range st.exchanges {
					st.exchanges[i].Messages = []model.Message{{Role: model.RoleUser, Text: "before-the-reset"}}
				}
				st.span = memory.Span{First: st.span.End + 1, End: st.span.End + 1}
			case 1: // A turn that was erased.
				st.span.End++
			case 2, 3: // A remark.
				st.remember(memory.Said(chat.Sender{ID: "1"}, rapid.String().Draw(t, "remark"), false))
				st.span.End--
			default:
				st.remember(rapid.SliceOfN(rapid.Custom(anyMessage), 0, 6).Draw(t, "turn")...)
			}
		}
		m := memory.Memory{Store: &st, Window: rapid.IntRange(0, 30).Draw(t, "window"), Room: room, Log: slog.New(slog.DiscardHandler)}
		if rapid.Bool().Draw(t, "summarize") {
			m.Summarizer = chain
		}
		asker := chat.Asker{Roles: rapid.SampledFrom([][]string{nil, {"staff"}}).Draw(t, "roles")}
		earlier := len(server.Requests())
		recalled, err := m.Recall(t.Context(), "t", "", asker, nil)
		if err != nil {
			t.Fatal(err)
		}
		_, err = chain.Call(t.Context(), model.Request{
			System: "Help.", Preface: recalled.Summary, History: recalled.Exchanges, Current: []model.Message{{Role: model.RoleUser, Text: "the question"}},
		})
		if err != nil {
			t.Fatal(err)
		}
		requests := server.Requests()[earlier:]
		for i, r := range requests {
			last := i == len(requests)-1
			if r.Has("before-the-reset") || r.Has("staff-only") && (asker.Roles == nil || !last) || last && !strings.HasSuffix(r.Input(), "the question") {
				t.Fatalf("request %d of %d is %s", i+1, len(requests), r.Raw)
			}
		}
	})
}

func TestSummaryGetsPastATurnThatIsLargerThanTheModel(t *testing.T) {
	server, chain := strictModel(t)
	var st thread
	huge := slices.Repeat([]model.Message{{Role: model.RoleAssistant, Text: strings.Repeat("é", 1000)}}, 20)
	st.remember(slices.Concat([]model.Message{{Role: model.RoleUser, Text: "the question"}}, huge, []model.Message{{Role: model.RoleAssistant, Text: "the answer"}})...)
	m := memory.Memory{Store: &st, Window: 10, Summarizer: chain, Room: room, Log: slog.New(slog.DiscardHandler)}
	recalled, err := m.Recall(t.Context(), "t", "", chat.Asker{}, nil)
	if err != nil || !strings.Contains(recalled.Summary, "the gist") || st.span.Summary.Upto != 1 {
		t.Fatalf("got %+v and %v, and stored %+v", recalled.Summary, err, st.span.Summary)
	}
	if r := server.Requests()[0]; !r.Has("the question") || !r.Has("the answer") {
		t.Errorf("the summariser is not shown both ends of the turn: %s", r.Raw)
	}
}
