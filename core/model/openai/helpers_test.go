package openai_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/openai"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

func settings(url string) *config.Model {
	return &config.Model{Name: "main", Provider: "openai", BaseURL: url, APIKey: config.NewSecret(fakemodel.Key), Model: "m"}
}

func chain(cfg *config.Model) model.Chain {
	return model.Chain{model.NewEndpoint(cfg, openai.New(cfg), nil)}
}

func ask(text string) model.Request {
	return model.Request{Current: []model.Message{{Role: model.RoleUser, Text: text}}}
}

func mustCall(t testing.TB, c model.Chain, req model.Request) model.Reply {
	t.Helper()
	reply, err := c.Call(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func wantFailure(t *testing.T, err error, want model.Failure) model.Error {
	t.Helper()
	failure, ok := errors.AsType[*model.Error](err)
	if !ok || failure.Failure != want {
		t.Fatalf("got %v, want: %v", err, &model.Error{Failure: want})
	}
	return *failure
}

// streaming returns a server that sends events to every request.
func streaming(t *testing.T, events ...string) *fakemodel.Server {
	server := fakemodel.New(t)
	server.Script(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Reply{Events: events} })
	return server
}

func delta(fields string) string { return `data: {"choices":[{"index":0,"delta":{` + fields + `}}]}` }

func text(s string) string {
	quoted, _ := json.Marshal(s)
	return delta(`"content":` + string(quoted))
}

func piece(fields string) string { return delta(`"tool_calls":[{` + fields + `}]`) }

func finish(reason string) string {
	return `data: {"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}

const done = "data: [DONE]"
