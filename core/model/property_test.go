package model_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/anthropic"
	"github.com/spool-bot/spool/core/model/openai"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

func TestAnyHistoryCutAnywhereIsAccepted(t *testing.T) {
	compatible := fakemodel.New(t)
	compatible.Script(func(fakemodel.Request) fakemodel.Reply {
		return fakemodel.Reply{Events: []string{`data: {"choices":[{"delta":{"content":"ok","reasoning_content":"hm"}}]}`, "data: [DONE]"}}
	})
	messagesAPI := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := checkMessagesAPI(r.Body); err != nil {
			t.Errorf("the Messages API would refuse this: %v", err)
			http.Error(w, "refused", http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, `{"type":"message","content":[{"type":"thinking","thinking":"hm","signature":"sig"},{"type":"text","text":"é"},
			{"type":"redacted_thinking","data":"x"},{"type":"text","text":"ok"}]}`)
	}))
	defer messagesAPI.Close()
	providers := []model.Provider{
		openai.New(&config.Model{BaseURL: compatible.URL(), APIKey: config.NewSecret(fakemodel.Key), Model: "m"}),
		anthropic.New(&config.Model{BaseURL: messagesAPI.URL, Model: "m", Thinking: 1024}),
	}
	opaques := []*model.Opaque{nil}
	for _, p := range providers {
		own := mustCall(t, ask("hi"), endpoint("main", p)).Message.Opaque
		opaques = append(opaques, own, own, &model.Opaque{Origin: own.Origin, Data: json.RawMessage(`[{"block":{"type":"thinking"}}]`)})
	}

	rapid.Check(t, func(t *rapid.T) {
		req := anyRequest(t, opaques)
		before, _ := json.Marshal([]any{req.History, req.Current, req.Tools})
		size := window(rapid.IntRange(4000, 12_000).Draw(t, "window"))
		for _, p := range providers {
			if _, err := (model.Chain{endpoint("main", p, size)}).Call(t.Context(), req); err != nil {
				t.Fatal(err)
			}
		}
		if after, _ := json.Marshal([]any{req.History, req.Current, req.Tools}); !reflect.DeepEqual(before, after) {
			t.Fatalf("the request changed from %s to %s", before, after)
		}
	})
}

// anyRequest draws a conversation of whole turns and stray messages, and cuts it at random.
func anyRequest(t *rapid.T, opaques []*model.Opaque) model.Request {
	texts := rapid.OneOf(rapid.SampledFrom([]string{"", " \n", "hi", "\xff", "a 語"}), rapid.StringN(0, 20, -1))
	ids := rapid.SampledFrom([]string{"a", "b", "call_1", "call_2", "", "functions.look:0", strings.Repeat("i", 90)})
	names := rapid.SampledFrom([]string{"look", "", "Server Status", "天気", strings.Repeat("n", 90)})
	args := rapid.SampledFrom([]string{"{}", "", `{"a":1}`, `{"a":`, "[1]", "null", "{}{}", "{\"a\":\"\xff\"}", "\u00a0{}"})
	calls := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) model.Call {
		return model.Call{ID: ids.Draw(t, "id"), Name: names.Draw(t, "name"), Args: args.Draw(t, "args")}
	}), 0, 3)

	var all []model.Message
	for range rapid.IntRange(0, 25).Draw(t, "steps") {
		switch rapid.IntRange(0, 4).Draw(t, "kind") {
		case 0:
			all = append(all, result(ids.Draw(t, "orphan"), texts.Draw(t, "text")))
		case 1, 2:
			all = append(all, user(texts.Draw(t, "text")))
		default:
			m := assistant(texts.Draw(t, "text"), calls.Draw(t, "calls")...)
			m.Opaque = rapid.SampledFrom(opaques).Draw(t, "opaque")
			all = append(all, m)
			for _, c := range m.Calls {
				all = append(all, result(c.ID, filler(rapid.IntRange(0, 2).Draw(t, "size")*700)))
			}
		}
	}
	cuts := rapid.SliceOfN(rapid.IntRange(0, len(all)), 2, 8).Draw(t, "cuts")
	slices.Sort(cuts)
	req := model.Request{System: texts.Draw(t, "system") + ".", Preface: texts.Draw(t, "preface"), NoCalls: rapid.Bool().Draw(t, "no calls")}
	for i := range len(cuts) - 1 {
		req.History = append(req.History, all[cuts[i]:cuts[i+1]])
	}
	last := len(req.History) - 1
	req.History, req.Current = req.History[:last], req.History[last]
	for _, name := range rapid.SliceOfN(names, 0, 3).Draw(t, "tools") {
		req.Tools = append(req.Tools, model.Tool{Name: name})
	}
	return req
}

type anthropicBlock struct {
	Type, Text, ID, Name, Signature, Data string
	Thinking                              *string
	Input                                 map[string]any
	ToolUseID                             string `json:"tool_use_id"`
	Cache                                 any    `json:"cache_control"`
}

func (b anthropicBlock) thinks() bool { return strings.HasSuffix(b.Type, "thinking") }

var identifier = regexp.MustCompile(`^[\w-]{1,64}$`)

func (b anthropicBlock) valid(role string) bool {
	switch b.Type {
	case "text":
		return strings.TrimSpace(b.Text) != ""
	case "tool_result":
		return role == "user"
	case "tool_use":
		return role == "assistant" && identifier.MatchString(b.ID) && identifier.MatchString(b.Name) && b.Input != nil
	case "thinking":
		return role == "assistant" && b.Cache == nil && b.Thinking != nil && b.Signature == "sig"
	}
	return b.Type == "redacted_thinking" && role == "assistant" && b.Cache == nil && b.Data == "x"
}

type anthropicMessage struct {
	Role    string
	Content []anthropicBlock
}

// checkMessagesAPI applies the rules on which Anthropic answers 400.
func checkMessagesAPI(body io.Reader) error {
	raw, _ := io.ReadAll(body)
	var req struct {
		Messages []anthropicMessage
		Tools    []struct{ Name string }
		Thinking any
	}
	if err := json.Unmarshal(raw, &req); err != nil {
		return err
	}
	if len(req.Messages)%2 == 0 || strings.Count(string(raw), `"cache_control":`) > 4 {
		return errors.New("the last message is not a user's, or there are too many breakpoints")
	}
	if len(req.Tools) == 0 && strings.Contains(string(raw), `"type":"tool_use"`) {
		return errors.New("calls without tools")
	}
	turn := 0
	for i, m := range req.Messages {
		if m.Role != []string{"user", "assistant"}[i%2] || len(m.Content) == 0 || m.Content[len(m.Content)-1].thinks() {
			return fmt.Errorf("message %d is out of turn, is empty or ends in thinking", i)
		}
		if m.Role == "user" && m.Content[0].Type == "text" {
			turn = i + 1
		}
	}
	if turn < len(req.Messages) && req.Messages[turn].Content[0].thinks() != (req.Thinking != nil) {
		return errors.New("the running turn must open with thinking exactly if thinking is on")
	}
	return checkBlocks(req.Messages)
}

func checkBlocks(messages []anthropicMessage) error {
	var open, seen []string
	for i, m := range messages {
		for _, b := range m.Content {
			answers := len(open) > 0 && open[0] == b.ToolUseID
			if !b.valid(m.Role) || slices.Contains(seen, b.ID) || answers != (b.Type == "tool_result") || m.Role == "user" && len(open) > 0 && !answers {
				return fmt.Errorf("message %d: invalid or misplaced block %+v", i, b)
			}
			if answers {
				open = open[1:]
			} else if b.Type == "tool_use" {
				open, seen = append(open, b.ID), append(seen, b.ID)
			}
		}
		if m.Role == "user" && len(open) > 0 {
			return fmt.Errorf("message %d lacks a result", i)
		}
	}
	return nil
}
