package scripted_test

import (
	"errors"
	"regexp"
	"slices"
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/scripted"
)

func TestRules(t *testing.T) {
	re := regexp.MustCompile
	cfg := &config.Model{Name: "demo", Script: []config.ScriptRule{
		{System: re("pirate"), Say: "Arr."},
		{Input: re(`^find (?P<what>.+)`), Call: "search", Args: []byte(`{"query":"$what"}`)},
		{Input: re(`^find (?P<what>\w+)`), Result: re(`(?s)(?P<found>.+)`), Say: "${what}s: $found, for $5"},
		{Input: re("who am I"), Earlier: re(`I am (?P<name>\w+)`), Say: "You are $name."},
	}}
	chain := model.Chain{model.NewEndpoint(cfg, scripted.New(cfg), nil)}
	user := func(text string) model.Message { return model.Message{Role: model.RoleUser, Text: text} }
	say := func(req model.Request) model.Message {
		t.Helper()
		var previews []string
		req.Preview = func(s string) { previews = append(previews, s) }
		reply, err := chain.Call(t.Context(), req)
		if err != nil || reply.Message.Text != "" && !slices.Equal(previews, []string{reply.Message.Text}) {
			t.Fatalf("got %+v, %v, previewed as %q", reply, err, previews)
		}
		return reply.Message
	}

	req := model.Request{Current: []model.Message{user(`find cat "$found"`)}}
	m := say(req)
	if len(m.Calls) != 1 || m.Calls[0].ID == "" || m.Calls[0].Args != `{"query":"cat \"$found\""}` {
		t.Fatalf("got %+v", m)
	}
	req.Current = append(req.Current, m, model.Message{Role: model.RoleTool, CallID: m.Calls[0].ID, Text: "$what"})
	if got := say(req).Text; got != "cats: $what, for $5" {
		t.Errorf("got %q", got)
	}

	ok := model.Message{Role: model.RoleAssistant, Text: "ok"}
	req = model.Request{History: [][]model.Message{{user("I am Ann"), ok}, {user("I am Bo"), ok}, {user("hm"), ok}}, Current: []model.Message{user("who am I")}}
	if got := say(req).Text; got != "You are Bo." {
		t.Errorf("got %q", got)
	}
	req.System = "Talk like a pirate."
	if got := say(req).Text; got != "Arr." {
		t.Errorf("got %q", got)
	}

	for _, req := range []model.Request{{Current: []model.Message{user("who am I")}}, {Current: []model.Message{user("find it")}, NoCalls: true}} {
		_, err := chain.Call(t.Context(), req)
		if failure, ok := errors.AsType[*model.Error](err); !ok || failure.Failure != model.Unscripted {
			t.Errorf("got %v", err)
		}
	}
}
