package anthropic_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/anthropic"
)

// picky is a model that refuses each request which holds one of the keys of refusals, with that key's message.
type picky struct {
	cfg config.Model

	mu     sync.Mutex
	bodies []string
}

func newPicky(t *testing.T, refusals map[string]string) *picky {
	p := &picky{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		p.mu.Lock()
		p.bodies = append(p.bodies, string(body))
		p.mu.Unlock()
		for part, message := range refusals {
			if strings.Contains(string(body), part) {
				http.Error(w, fmt.Sprintf(`{"type":"error","error":{"type":"invalid_request_error","message":%q}}`, message), http.StatusBadRequest)
				return
			}
		}
		fmt.Fprintf(w, "data: %s\n\n", strings.Join(slices.Concat(hello(), stop("end_turn")), "\n\ndata: "))
	}))
	t.Cleanup(server.Close)
	p.cfg = config.Model{BaseURL: server.URL, Model: "m", Retry: config.Retry{Tries: 3}}
	return p
}

func TestThinkingIsSentAsTheModelTakesIt(t *testing.T) {
	current := map[string]string{
		`"enabled"`:  `"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive" and "output_config.effort".`,
		`"disabled"`: `"thinking.type.disabled" is not supported for this model.`,
	}
	older := map[string]string{`"adaptive"`: "adaptive thinking is not supported on this model"}
	small := map[string]string{`"max_tokens":32000`: "max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens"}
	budgetParam := map[string]json.RawMessage{"thinking": []byte(`{"type":"enabled","budget_tokens":20000}`)}
	for name, c := range map[string]struct {
		settings config.Model
		refusals map[string]string
		refused  int
		want     []string
	}{
		"no setting":                  {config.Model{}, current, 0, []string{`"max_tokens":32000`}},
		"a model with a low cap":      {config.Model{}, small, 1, []string{`"max_tokens":8192`}},
		"an effort":                   {config.Model{Effort: "max"}, current, 0, []string{`"max_tokens":64000`, `{"effort":"max"}`, `{"type":"adaptive"}`}},
		"an effort on an older model": {config.Model{Effort: "low"}, older, 1, []string{`{"type":"enabled","budget_tokens":2048}`}},
		"no effort on an older model": {config.Model{Effort: "none"}, older, 0, []string{`"max_tokens":8192`, `{"type":"disabled"}`}},
		"no effort":                   {config.Model{Effort: "none"}, current, 1, []string{`{"effort":"low"}`, `{"type":"between_tools"}`}},
		"a budget":                    {config.Model{Thinking: 2048}, current, 1, []string{`"max_tokens":32000`, `{"effort":"low"}`, `{"type":"adaptive"}`}},
		"a budget among the params":   {config.Model{Params: budgetParam}, current, 1, []string{`{"effort":"high"}`, `{"type":"adaptive"}`}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPicky(t, c.refusals)
			p.cfg.Effort, p.cfg.Thinking, p.cfg.Params = c.settings.Effort, c.settings.Thinking, c.settings.Params
			chain := model.Chain{model.NewEndpoint(&p.cfg, anthropic.New(&p.cfg), nil)}
			for range 2 {
				if _, err := chain.Call(t.Context(), ask()); err != nil {
					t.Fatal(err)
				}
			}
			if len(p.bodies) != 2+c.refused {
				t.Errorf("two calls cost %d requests", len(p.bodies))
			}
			wantAll(t, p.bodies[len(p.bodies)-1], c.want...)
		})
	}
}

func TestSpentAccountIsNamedAndNotTriedAgain(t *testing.T) {
	p := newPicky(t, map[string]string{"hi": "You have reached your specified API usage limits. You will regain access on 2027-01-01."})
	req := ask()
	req.History = [][]model.Message{{{Role: model.RoleUser, Text: "earlier"}, {Role: model.RoleAssistant, Text: "yes"}}}
	_, err := model.Chain{model.NewEndpoint(&p.cfg, anthropic.New(&p.cfg), nil)}.Call(t.Context(), req)
	if failure, ok := errors.AsType[*model.Error](err); !ok || failure.Failure != model.NoCredit || len(p.bodies) != 1 {
		t.Errorf("got %v after %d requests", err, len(p.bodies))
	}
}

func TestReplyThatBrokeItsSchemaIsDiscardedWithItsCalls(t *testing.T) {
	call := content(1, `"type":"tool_use","id":"t","name":"look","input":{}`)
	reply, _, err := newAPI(t, slices.Concat(hello(), call, stop("schema_enforcement_failed"))...).call(t, ask())
	if failure, ok := errors.AsType[*model.Error](err); !ok || failure.Failure != model.Discarded {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestMessageThatStartsOverLosesItsUnfinishedCall(t *testing.T) {
	unfinished := content(0, `"type":"tool_use","id":"t","name":"look","input":{}`, `"partial_json":"{\"a"`)[:2]
	reply, _ := newAPI(t, slices.Concat(unfinished, []string{`{"type":"message_start"}`}, hello(), stop("end_turn"))...).mustCall(t, ask())
	if reply.Message.Text != "Hello" || len(reply.Message.Calls) > 0 {
		t.Errorf("got %+v", reply.Message)
	}
}

func TestCacheWritesAndCompactionArePaidFor(t *testing.T) {
	end := `{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":10,"cache_creation_input_tokens":400,"output_tokens":1,` +
		`"iterations":[{"type":"compaction","input_tokens":90,"cache_read_input_tokens":500,"output_tokens":9},{"type":"message","input_tokens":10}]}}`
	start := `{"type":"message_start","message":{"usage":{"input_tokens":90,"cache_read_input_tokens":500}}}`
	a := newAPI(t, slices.Concat([]string{start}, hello(), []string{end})...)
	a.cfg.Price = config.Price{Input: 1e6, Cached: 1e5, CacheWrite: 1.25e6, Output: 5e6}
	reply, _ := a.mustCall(t, ask())
	if want := (model.Usage{Input: 1000, Cached: 500, Output: 10, Cost: 100 + 50 + 500 + 50}); reply.Usage != want {
		t.Errorf("got %+v, want %+v", reply.Usage, want)
	}
}
