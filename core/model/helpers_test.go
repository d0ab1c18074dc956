package model_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
)

// stub is a provider that records its prompts. It answers as told, else with "ok".
type stub struct {
	answer func(n int, p model.Prompt) (model.Completion, error)

	mu      sync.Mutex
	prompts []model.Prompt
}

func (s *stub) Complete(_ context.Context, p model.Prompt) (model.Completion, error) {
	s.mu.Lock()
	s.prompts = append(s.prompts, p)
	n := len(s.prompts)
	s.mu.Unlock()
	if s.answer == nil {
		return saying("ok")
	}
	return s.answer(n, p)
}

func (s *stub) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.prompts)
}

func (s *stub) last() model.Prompt { return s.prompts[len(s.prompts)-1] }

func saying(text string) (model.Completion, error) {
	return model.Completion{Message: assistant(text), Generated: len(text)}, nil
}

// failing returns a provider whose first attempts fail.
func failing(attempts int, failure model.Error) *stub {
	return &stub{answer: func(n int, _ model.Prompt) (model.Completion, error) {
		if n <= attempts {
			return model.Completion{}, &failure
		}
		return saying("ok")
	}}
}

const always = 1 << 30

func endpoint(name string, p model.Provider, changes ...func(*config.Model)) *model.Endpoint {
	cfg := &config.Model{Name: name, ContextWindow: 100_000, Retry: config.Retry{Tries: 3, Wait: time.Second}, Cooldown: time.Minute}
	for _, change := range changes {
		change(cfg)
	}
	return model.NewEndpoint(cfg, p, nil)
}

func user(text string) model.Message { return model.Message{Role: model.RoleUser, Text: text} }

func assistant(text string, calls ...model.Call) model.Message {
	return model.Message{Role: model.RoleAssistant, Text: text, Calls: calls}
}

func result(id, text string) model.Message {
	return model.Message{Role: model.RoleTool, CallID: id, Text: text}
}

func call(id string) model.Call { return model.Call{ID: id, Name: "look", Args: "{}"} }

func ask(text string) model.Request { return model.Request{Current: []model.Message{user(text)}} }

func mustCall(t testing.TB, req model.Request, endpoints ...*model.Endpoint) model.Reply {
	t.Helper()
	reply, err := model.Chain(endpoints).Call(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func mustFail(t *testing.T, want model.Failure, req model.Request, endpoints ...*model.Endpoint) model.Error {
	t.Helper()
	_, err := model.Chain(endpoints).Call(t.Context(), req)
	failure, ok := errors.AsType[*model.Error](err)
	if !ok || failure.Failure != want {
		t.Fatalf("got %v, want: %v", err, &model.Error{Failure: want})
	}
	return *failure
}
