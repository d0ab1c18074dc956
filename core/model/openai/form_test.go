package openai_test

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"math"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/openai"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

// refusing returns a server that refuses the requests which match, and answers the rest.
func refusing(t *testing.T, status int, message string, matches func(fakemodel.Request) bool) *fakemodel.Server {
	server := fakemodel.New(t)
	server.Script(func(r fakemodel.Request) fakemodel.Reply {
		if matches(r) {
			return fakemodel.Reply{Status: status, Text: message}
		}
		return fakemodel.Reply{Text: "ok"}
	})
	return server
}

func wantsResponses(t *testing.T) *fakemodel.Server {
	const message = "Function tools with reasoning_effort are not supported here. Use /v1/responses or set reasoning_effort to 'none'."
	return refusing(t, http.StatusBadRequest, message, func(r fakemodel.Request) bool { return !r.Responses })
}

func TestServerThatAsksForResponsesGetsThemWithOneLineInTheLog(t *testing.T) {
	server := wantsResponses(t)
	cfg := settings(server.URL())
	cfg.Effort = "high"
	var log bytes.Buffer
	c := model.Chain{model.NewEndpoint(cfg, openai.New(cfg), slog.New(slog.NewTextHandler(&log, nil)))}
	var together sync.WaitGroup
	for range 8 {
		together.Go(func() {
			if _, err := c.Call(t.Context(), ask("hi")); err != nil {
				t.Error(err)
			}
		})
	}
	together.Wait()
	before := len(server.Requests())
	mustCall(t, c, ask("hi"))
	if n := len(server.Requests()) - before; n != 1 || !strings.Contains(lastBody(server), `"effort":"high"`) {
		t.Errorf("a later call cost %d requests, the last being %s", n, lastBody(server))
	}
	if strings.Count(log.String(), "\n") != 1 || !strings.Contains(log.String(), "api: responses") {
		t.Errorf("the log has %q", &log)
	}
}

func TestAPIInTheConfigIsNeverLeft(t *testing.T) {
	cfg := settings(wantsResponses(t).URL())
	cfg.API = "chat"
	if _, err := chain(cfg).Call(t.Context(), ask("hi")); err == nil || !strings.Contains(err.Error(), "/v1/responses") {
		t.Errorf("got %v", err)
	}
}

func TestAzureBeginsWithResponsesWhereItCan(t *testing.T) {
	for name, c := range map[string]struct {
		status        int
		refusal       string
		params        map[string]json.RawMessage
		wantResponses bool
		wantRequests  int
	}{
		"by default":                        {wantResponses: true, wantRequests: 1},
		"with a param that only chat has":   {params: map[string]json.RawMessage{"seed": []byte("1")}, wantRequests: 1},
		"with a model that only chat has":   {status: 400, refusal: "The model 'm' is not supported with the Responses API.", wantRequests: 2},
		"at an address that only chat has":  {status: 404, refusal: "Resource not found", wantRequests: 2},
		"with a model that does not reason": {status: 400, refusal: "Encrypted content is not supported with this model.", wantResponses: true, wantRequests: 2},
	} {
		t.Run(name, func(t *testing.T) {
			server := refusing(t, c.status, c.refusal, func(r fakemodel.Request) bool { return c.status != 0 && r.Has("encrypted_content") })
			cfg := settings(server.URL())
			cfg.Provider, cfg.Params = "azure", c.params
			cfg.Headers = map[string]config.Secret{"Authorization": config.NewSecret("Bearer " + fakemodel.Key)}
			mustCall(t, chain(cfg), ask("hi"))
			if requests := server.Requests(); len(requests) != c.wantRequests || requests[len(requests)-1].Responses != c.wantResponses {
				t.Errorf("got %+v", requests)
			}
		})
	}
}

func TestEffortIsSentInEachProvidersTerms(t *testing.T) {
	for _, c := range []struct{ provider, effort, want string }{
		{"openai", "low", `"reasoning_effort":"low"`},
		{"gemini", "high", `"reasoning_effort":"high"`},
		{"ollama", "none", `"reasoning_effort":"none"`},
		{"openrouter", "max", `"reasoning":{"effort":"max"}`},
		{"deepseek", "none", `"thinking":{"type":"disabled"}`},
		{"deepseek", "max", `"reasoning_effort":"max"`},
		{"vllm", "none", `"enable_thinking":false`},
		{"llamacpp", "medium", `"enable_thinking":true`},
	} {
		server := fakemodel.New(t)
		cfg := settings(server.URL())
		cfg.Provider, cfg.Effort = c.provider, c.effort
		mustCall(t, chain(cfg), ask("hi"))
		wantInOrder(t, lastBody(server), c.want)
	}
}

func TestEffortThatAModelLacksBecomesTheNearestThatItHas(t *testing.T) {
	for effort, want := range map[string]string{"none": "low", "max": "high"} {
		server := refusing(t, http.StatusBadRequest, "Unsupported value for reasoning.effort.", func(r fakemodel.Request) bool { return !r.Has(`"` + want + `"`) })
		cfg := overResponses(server.URL())
		cfg.Effort = effort
		c := chain(cfg)
		mustCall(t, c, ask("hi"))
		mustCall(t, c, ask("hi"))
		if n := len(server.Requests()); n != 4 {
			t.Errorf("%s: two calls cost %d requests, and only the first two should be refused", effort, n)
		}
	}
	server := refusing(t, http.StatusBadRequest, `"m" does not support thinking`, func(r fakemodel.Request) bool { return r.Has("effort") })
	cfg := settings(server.URL())
	cfg.Effort = "low"
	mustCall(t, chain(cfg), ask("hi"))
}

func TestUsageAndCost(t *testing.T) {
	priced, unpriced := config.Price{Input: 1, Cached: 0.1, CacheWrite: 1.25, Output: 10}, config.Price{Reported: true}
	for name, c := range map[string]struct {
		usage  string
		price  config.Price
		cached int64
		cost   float64
	}{
		"cache writes":            {`"prompt_tokens_details":{"cached_tokens":200,"cache_write_tokens":400}`, priced, 200, (400 + 20 + 500 + 100) / 1e6},
		"Mistral's cache":         {`"num_cached_tokens":1000`, priced, 1000, (100 + 100) / 1e6},
		"a price over a report":   {`"cost":7`, priced, 0, (1000 + 100) / 1e6},
		"a free model":            {`"cost":7`, config.Price{}, 0, 0},
		"OpenRouter's cost":       {`"cost":0.5,"cost_details":{"upstream_inference_cost":0.5}`, unpriced, 0, 0.5},
		"the customer's own key":  {`"cost":0.1,"is_byok":true,"cost_details":{"upstream_inference_cost":2}`, unpriced, 0, 2.1},
		"xAI's cost":              {`"cost_in_usd_ticks":5000000000`, unpriced, 0, 0.5},
		"a cost that is negative": {`"cost":-1`, unpriced, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			usage := `{"prompt_tokens":1000,"completion_tokens":10,` + c.usage + `}`
			chat := settings(streaming(t, text("ok"), finish("stop"), `data: {"usage":`+usage+`}`, done).URL())
			usage = strings.NewReplacer("prompt_tokens", "input_tokens", "completion_tokens", "output_tokens").Replace(usage)
			responses := overResponses(streaming(t, said(0, "", "ok"), event("completed", `"response":{"usage":`+usage+`}`)).URL())
			for _, cfg := range []*config.Model{chat, responses} {
				cfg.Price = c.price
				got := mustCall(t, chain(cfg), ask("hi")).Usage
				if got.Input != 1000 || got.Output != 10 || got.Cached != c.cached || math.Abs(got.Cost-c.cost) > 1e-12 {
					t.Errorf("api %q: got %+v", cfg.API, got)
				}
			}
		})
	}
}
