package openai_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

func TestReadsText(t *testing.T) {
	for name, events := range map[string][]string{
		"a comment first":            {": waiting", text("Hi"), done},
		"empty choices":              {`data: {"choices":[],"prompt_filter_results":[{}]}`, text("Hi"), done},
		"a finish reason alone":      {text("H"), text("i"), finish("stop")},
		"rubbish after the finish":   {text("Hi"), finish("stop"), `data: {"usa`},
		"thinking across chunks":     {text("<think>plan"), text(" more plan"), text("</think>Hi"), done},
		"thinking in its own field":  {delta(`"reasoning_content":"plan","content":null`), text("Hi"), done},
		"parts":                      {delta(`"content":[{"type":"thinking","thinking":[{"text":"plan"}]},{"type":"text","text":"Hi"}]`), done},
		"a refusal":                  {delta(`"refusal":"Hi"`), done},
		"no empty lines":             {text("H") + "\n" + text("i") + "\n" + done},
		"data on several lines":      {"data: {\"choices\":\r\ndata: [{\"delta\":{\"content\":\"Hi\"}}]}", done},
		"fields of surprising types": {`data: {"object":7,"error":null,"usage":"none","choices":[{"delta":{"content":"Hi","tool_calls":null}}]}`, done},
		"a second choice":            {`data: {"choices":[{"index":1,"delta":{"content":"Ho"}}]}`, text("Hi"), done},
		"a keep-alive as data":       {"event: ping\ndata: ping", text("Hi"), done},
		"the message repeated":       {text("Hi"), `data: {"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}]}`},
		"plain JSON":                 {"\n{\n\n \"choices\": [{\"message\": {\"content\": \"<think>plan</think> Hi\"}}]\n}"},
	} {
		t.Run(name, func(t *testing.T) {
			req := ask("hello")
			req.Preview = func(s string) {
				if s == "" || !strings.HasPrefix("Hi", s) { //nolint:gocritic // s is the prefix
					t.Errorf("previewed %q", s)
				}
			}
			if got := mustCall(t, chain(settings(streaming(t, events...).URL())), req).Message.Text; got != "Hi" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestReadsCalls(t *testing.T) {
	fn := func(name, args string) string {
		return fmt.Sprintf(`"function":{"name":%q,"arguments":%q}`, name, args)
	}
	two := []string{`a{"n":1}`, `b{"n":2}`}
	for name, c := range map[string]struct{ pieces, want []string }{
		"interleaved":           {[]string{`"index":0,"id":"x",` + fn("a", `{"n"`), `"index":1,"id":"y",` + fn("b", `{"n":`), `"index":0,` + fn("", ":1}"), `"index":1,` + fn("", "2}")}, two},
		"no index":              {[]string{`"id":"x",` + fn("a", `{"n"`), `"id":"y",` + fn("b", `{"n":`), fn("", "2}"), `"id":"x",` + fn("", ":1}")}, two},
		"index only at first":   {[]string{`"index":0,"id":"x",` + fn("a", `{"n":1}`), `"index":1,"id":"y",` + fn("b", ""), fn("", `{"n":2}`)}, two},
		"one index for all":     {[]string{`"index":0,"id":"x",` + fn("a", `{"n":1}`), `"index":0,"id":"y",` + fn("b", `{"n":2}`)}, two},
		"one id for all":        {[]string{`"index":0,"id":"x",` + fn("a", `{"n":1}`), `"index":1,"id":"x",` + fn("b", `{"n":2}`)}, two},
		"neither id nor index":  {[]string{fn("a", `{"n":1}`), fn("a", `{"n":2}`)}, []string{`a{"n":1}`, `a{"n":2}`}},
		"the name in each":      {[]string{`"index":0,` + fn("a", `{"s":"}`), `"index":0,` + fn("a", `{"}`)}, []string{`a{"s":"}{"}`}},
		"a new id in each":      {[]string{`"index":0,"id":"x",` + fn("a", `{"n"`), `"index":0,"id":"y",` + fn("", ":1}")}, two[:1]},
		"a placeholder first":   {[]string{`"index":0,"id":"x",` + fn("a", `{}`), `"index":0,` + fn("", `{"n":1}`)}, two[:1]},
		"an object":             {[]string{`"function":{"name":"a","arguments":{"n":1}}`}, two[:1]},
		"empty arguments":       {[]string{`"index":0,"id":"x",` + fn("ping", "")}, []string{"ping{}"}},
		"arguments that are no": {[]string{`"index":0,"id":"x",` + fn("a", "{oops")}, []string{"a{oops"}},
	} {
		t.Run(name, func(t *testing.T) {
			var events, got []string
			for _, p := range c.pieces {
				events = append(events, piece(p))
			}
			ids := map[string]bool{"": true}
			for _, call := range mustCall(t, chain(settings(streaming(t, append(events, finish("stop"))...).URL())), ask("go")).Message.Calls {
				if ids[call.ID] {
					t.Errorf("id %q is empty or repeated", call.ID)
				}
				got, ids[call.ID] = append(got, call.Name+call.Args), true
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestRefusesBadReplies(t *testing.T) {
	var manyCalls []string
	for i := range 129 {
		manyCalls = append(manyCalls, piece(fmt.Sprintf(`"index":%d,"function":{"name":"a"}`, i)))
	}
	for name, c := range map[string]struct {
		events []string
		want   model.Failure
	}{
		"broken off":         {[]string{text("Hal")}, model.Unavailable},
		"a torn event":       {[]string{text("Hal"), `data: {"choi`, text("f"), done}, model.Unavailable},
		"a web page":         {[]string{"<html>Sign in</html>"}, model.Unavailable},
		"an error event":     {[]string{text("Hal"), `data: {"error":{"code":429,"message":"slow"}}`, done}, model.RateLimited},
		"an error with 200":  {[]string{`{"error":{"code":"insufficient_quota"}}`}, model.NoCredit},
		"an error as finish": {[]string{text("Hal"), finish("error"), done}, model.Unavailable},
		"filtered":           {[]string{text("Hal"), finish("content_filter"), done}, model.Filtered},
		"null content":       {[]string{delta(`"content":null`), finish("stop")}, model.Empty},
		"only thinking":      {[]string{text("<think>plan"), finish("stop")}, model.Empty},
		"only markup":        {[]string{text("<tool_"), text(`call>{"name": "a", "argu`), finish("stop")}, model.Empty},
		"a nameless call":    {[]string{piece(`"id":"x"`), finish("tool_calls")}, model.Empty},
		"cut while thinking": {[]string{text("<think>plan"), finish("length")}, model.OutOfTokens},
		"cut in a call":      {[]string{piece(`"function":{"name":"a","arguments":"{}"}`), finish("length")}, model.OutOfTokens},
		"too many calls":     {append(manyCalls, done), model.Oversized},
		"too much text":      {slices.Repeat([]string{text(strings.Repeat("x", 1<<20))}, 3), model.Oversized},
		"too long a line":    {[]string{": " + strings.Repeat("x", 5<<20)}, model.Oversized},
	} {
		t.Run(name, func(t *testing.T) {
			req, preview := ask("hello"), ""
			req.Preview = func(s string) { preview = s }
			_, err := chain(settings(streaming(t, c.events...).URL())).Call(t.Context(), req)
			wantFailure(t, err, c.want)
			if preview != "" {
				t.Errorf("the preview was left at %.20q", preview)
			}
		})
	}
}

func TestCutReplyKeepsItsTextAndLosesItsCalls(t *testing.T) {
	server := fakemodel.New(t)
	server.Script(func(fakemodel.Request) fakemodel.Reply {
		return fakemodel.Reply{Text: "Let me", Calls: []fakemodel.Call{{Name: "refund", Args: "{}"}}, Finish: "length"}
	})
	if r := mustCall(t, chain(settings(server.URL())), ask("go")); !r.Cut || r.Message.Text != "Let me" || r.Message.Calls != nil {
		t.Errorf("got %+v", r)
	}
}

func TestReadsUsage(t *testing.T) {
	for _, usage := range []string{
		`"usage":{"prompt_tokens":100,"completion_tokens":7,"prompt_tokens_details":{"cached_tokens":60}}`,
		`"usage":{"prompt_tokens":100,"completion_tokens":2,"total_tokens":107,"prompt_cache_hit_tokens":60}`,
		`"x_groq":{"usage":{"prompt_tokens":100,"completion_tokens":7,"prompt_tokens_details":{"cached_tokens":60}}}`,
	} {
		server := streaming(t, text("Hi"), finish("stop"), `data: {"choices":[],`+usage+`}`, done)
		if got := mustCall(t, chain(settings(server.URL())), ask("go")).Usage; got != (model.Usage{Input: 100, Cached: 60, Output: 7}) {
			t.Errorf("%s: got %+v", usage, got)
		}
	}
}

func TestThinkingWithoutAnOpeningTagEndsPreviews(t *testing.T) {
	c := chain(settings(streaming(t, text("plan\n"), text("</think>\n\nHi"), done).URL()))
	req := ask("go")
	for range 2 {
		if got := mustCall(t, c, req).Message.Text; got != "Hi" {
			t.Errorf("got %q", got)
		}
		req.Preview = func(s string) { t.Errorf("previewed %q", s) }
	}
}
