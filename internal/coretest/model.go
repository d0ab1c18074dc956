package coretest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spool-bot/spool/core/model"
)

// Model is a [model.Caller] that answers from a script. It picks a reply by how many replies the
// request already holds, not by how often it was called, so that it answers a rerun as it did the first run.
type Model struct {
	script []model.Reply

	mu       sync.Mutex
	requests []model.Request
}

// Script returns a model that gives these replies in order. A request beyond the last fails as [model.Unscripted].
func Script(replies ...model.Reply) *Model { return &Model{script: replies} }

// Call implements [model.Caller].
func (m *Model) Call(_ context.Context, req model.Request) (model.Reply, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, req)
	given := 0
	for _, message := range req.Current {
		if message.Role == model.RoleAssistant {
			given++
		}
	}
	if given >= len(m.script) {
		return model.Reply{}, &model.Error{Failure: model.Unscripted}
	}
	return m.script[given], nil
}

// Requests returns all that the model has been asked.
func (m *Model) Requests() []model.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Say returns a reply that is an answer.
func Say(text string) model.Reply {
	return model.Reply{Message: model.Message{Role: model.RoleAssistant, Text: text}}
}

// Call returns a reply that calls tools. Each call is a tool's name, which a space and its arguments may follow.
func Call(calls ...string) model.Reply {
	reply := Say("")
	for i, call := range calls {
		name, args, hasArgs := strings.Cut(call, " ")
		if !hasArgs {
			args = "{}"
		}
		reply.Message.Calls = append(reply.Message.Calls, model.Call{ID: fmt.Sprint("call", i+1), Name: name, Args: args})
	}
	return reply
}
