package model_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core/model"
)

func TestNoExchangeHidesThoseBeforeIt(t *testing.T) {
	huge := "its start " + filler(50_000) + " its end"
	stubbed := result("c", huge)
	stubbed.Stub = "the stub"
	unknown := result("u", `{"ok":false,"error":"outcome_unknown","message":"It timed out."}`)
	unknown.Failed = true
	manyCalls := slices.Repeat([]model.Message{assistant("", call("c")), result("c", filler(100))}, 200)
	for name, c := range map[string]struct {
		middle []model.Message
		want   string
	}{
		"a result with a stub": {[]model.Message{assistant("", call("c")), stubbed}, "the stub"},
		"a result without one": {[]model.Message{assistant("", call("c")), result("c", huge)}, "its end"},
		"a pasted message":     {[]model.Message{user(huge)}, "its end"},
		"arguments":            {[]model.Message{assistant("", model.Call{ID: "c", Name: "save", Args: `{"text":"` + huge + `"}`}), result("c", "saved")}, "shortened_arguments"},
		"many calls":           {append(manyCalls, assistant("", call("u")), unknown), "outcome_unknown"},
	} {
		large := slices.Concat([]model.Message{user("the request")}, c.middle, []model.Message{assistant("the answer")})
		req := ask("hi")
		req.History = [][]model.Message{{user("I am Dana"), assistant("hello")}, large, large, large}
		p := &stub{}
		mustCall(t, req, endpoint("main", p, window(8000)))
		sent := fmt.Sprint(p.last().Messages)
		if !strings.Contains(sent, "Dana") || model.Tokens(p.last().Messages) > 8000 {
			t.Errorf("%s: sent %.30v", name, p.last().Messages)
		}
		for _, want := range []string{"the request", c.want, "the answer"} {
			if strings.Count(sent, want) != 3 {
				t.Errorf("%s: %q is sent %d times, want 3", name, want, strings.Count(sent, want))
			}
		}
	}
}

func TestLatestResultIsShortenedLast(t *testing.T) {
	p, req := &stub{}, ask("hi")
	req.History = exchanges(4, 3000)
	mustCall(t, req, endpoint("main", p, window(8000)))
	sent := p.last().Messages
	if len(sent) != 17 || len(sent[2].Text) > 600 || sent[14].Text != filler(3000) {
		t.Errorf("sent %.30v", sent)
	}
}
