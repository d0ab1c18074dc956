package model_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
)

func window(tokens int) func(*config.Model) {
	return func(c *config.Model) { c.ContextWindow = tokens }
}

func filler(tokens int) string { return strings.Repeat("語", tokens) }

func exchanges(n, tokens int) (history [][]model.Message) {
	for i := range n {
		history = append(history, []model.Message{user(fmt.Sprint("q", i)), assistant("", call("c")), result("c", filler(tokens)), assistant("a")})
	}
	return history
}

func TestGivesUpHistoryThenPrefaceThenResults(t *testing.T) {
	req := model.Request{
		Preface: "summary " + filler(500),
		History: exchanges(3, 1000),
		Current: []model.Message{user("question"), assistant("", call("big"), call("small")), result("big", filler(2000)), result("small", "42")},
	}
	for _, c := range []struct {
		window, messages int
		first            string
		cut              bool
	}{
		{8000, 16, "q0", false},
		{4500, 16, "q0", false},
		{2600, 4, "question", false},
		{1500, 4, "question", true},
	} {
		p := &stub{}
		mustCall(t, req, endpoint("main", p, window(c.window)))
		sent := p.last().Messages
		big := sent[len(sent)-2].Text
		if len(sent) != c.messages || !strings.HasSuffix(sent[0].Text, c.first) || strings.HasPrefix(sent[0].Text, "summary") != (c.window > 3000) ||
			strings.Contains(big, "was cut") != c.cut || !utf8.ValidString(big) || len(big) < 3000 || sent[len(sent)-1].Text != "42" || model.Tokens(sent) > c.window {
			t.Errorf("window %d: sent %d tokens: %.30v", c.window, model.Tokens(sent), sent)
		}
	}
}

func TestLongHistoryIsDroppedInBlocks(t *testing.T) {
	p, starts := &stub{}, map[string]bool{}
	for n := 50; n < 60; n++ {
		req := ask("hi")
		req.History = exchanges(n, 100)
		mustCall(t, req, endpoint("main", p, window(5000)))
		starts[p.last().Messages[0].Text] = true
	}
	if len(starts) < 2 || len(starts) > 3 {
		t.Errorf("ten turns started at %v", starts)
	}
}

func TestServerThatTruncatesIsNeverSentTooMuch(t *testing.T) {
	for _, ollama := range []func(*config.Model){
		func(c *config.Model) { c.Provider = "ollama" },
		func(c *config.Model) { c.BaseURL = "http://localhost:11434/v1" },
	} {
		p := &stub{}
		e := endpoint("main", p, window(4096), ollama)
		req := model.Request{System: filler(2000), Current: []model.Message{user("question"), assistant("", call("c")), result("c", filler(3000))}}
		mustCall(t, req, e)
		if p.last().Messages[0].Text != "question" || model.Tokens(p.last().Messages) > 2000 {
			t.Errorf("sent %.30v", p.last().Messages)
		}
		req.System = filler(5000)
		if failure := mustFail(t, model.TooLong, req, e); p.count() != 1 || !strings.Contains(failure.Error(), "context_window is 4096") {
			t.Errorf("%v after %d attempts", &failure, p.count())
		}
	}
}

func TestOtherServersJudgeWhatMightFit(t *testing.T) {
	e := endpoint("main", &stub{}, window(4096))
	mustCall(t, ask(filler(5000)), e)
	mustFail(t, model.TooLong, ask(filler(50_000)), e)
	mustCall(t, ask(filler(50_000)), endpoint("main", &stub{}, window(4096), func(c *config.Model) { c.Provider = "llamacpp" }))
}

func TestOverflowShrinksAndIsRemembered(t *testing.T) {
	for _, stated := range []int{8000, 0} {
		p := &stub{answer: func(_ int, p model.Prompt) (model.Completion, error) {
			if model.Tokens(p.Messages) > 8000 {
				return model.Completion{}, &model.Error{Failure: model.TooLong, Window: stated}
			}
			return saying("ok")
		}}
		e, req := endpoint("main", p), ask("question")
		req.History = exchanges(60, 1000)
		mustCall(t, req, e)
		first := p.count()
		if sent := p.last().Messages; len(sent) < 12 || sent[len(sent)-1].Text != "question" {
			t.Errorf("stated %d: shrank to %.30v", stated, sent)
		}
		mustCall(t, req, e)
		if p.count()-first >= first {
			t.Errorf("stated %d: %d attempts, then %d", stated, first, p.count()-first)
		}
	}
}

func TestEndlessOverflowEnds(t *testing.T) {
	p, req := failing(always, model.Error{Failure: model.TooLong}), ask("question")
	req.History = exchanges(500, 100)
	mustFail(t, model.TooLong, req, endpoint("main", p))
	if p.count() > 6 || len(p.last().Messages) != 1 {
		t.Errorf("%d attempts, the last with %d messages", p.count(), len(p.last().Messages))
	}
}

func TestRepairs(t *testing.T) {
	type messages = []model.Message
	interrupted := result("c", "The call was interrupted, outcome unknown: it may or may not have taken effect.")
	interrupted.Failed = true
	for name, c := range map[string]struct{ history, current, want messages }{
		"an orphan result": {
			messages{result("c", "lost"), assistant("a")}, messages{user("hi")},
			messages{user("(no message)"), assistant("a"), user("hi")},
		},
		"a call without a result": {
			messages{user("q"), assistant("", call("c"))}, messages{user("hi")},
			messages{user("q"), assistant("", call("c")), interrupted, assistant("(no answer was given)"), user("hi")},
		},
		"an empty reply": {
			messages{user("q"), assistant(" "), user("r")}, messages{user("hi")},
			messages{user("q\n\nr\n\nhi")},
		},
		"a system message in the middle": {
			messages{user("q"), assistant("a"), {Role: "system", Text: "note"}}, messages{user("hi")},
			messages{user("q"), assistant("a"), user("note\n\nhi")},
		},
		"results out of order, around a user's words": {
			nil, messages{user("q"), assistant("", call("c"), call("d")), result("d", ""), user("also"), result("c", "1"), result("c", "2")},
			messages{user("q"), assistant("", call("c"), call("d")), result("c", "1"), result("d", "(no output)"), user("also")},
		},
		"an id used twice, and broken arguments": {
			nil, messages{user("q"), assistant("", call("c")), result("c", "1"), assistant("", model.Call{ID: "c", Name: "look", Args: "{oops"}), result("c", "2")},
			messages{user("q"), assistant("", call("c")), result("c", "1"),
				assistant("", model.Call{ID: "call_1", Name: "look", Args: `{"invalid_arguments":"{oops"}`}), result("call_1", "2")},
		},
	} {
		p := &stub{}
		mustCall(t, model.Request{History: [][]model.Message{c.history}, Current: c.current}, endpoint("main", p))
		if got := p.last().Messages; !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, c.want)
		}
	}
}

func TestInvalidToolNameIsMappedThereAndBack(t *testing.T) {
	p := &stub{answer: func(_ int, p model.Prompt) (model.Completion, error) {
		return model.Completion{Message: assistant("", model.Call{Name: p.Tools[1].Name})}, nil
	}}
	req := ask("hi")
	req.Tools = []model.Tool{{Name: "Server.Status"}, {Name: "Server Status"}}
	if got := mustCall(t, req, endpoint("main", p)).Message.Calls[0]; got.Name != "Server Status" || strings.Contains(p.last().Tools[1].Name, " ") {
		t.Errorf("offered %+v, got %+v", p.last().Tools, got)
	}
}
