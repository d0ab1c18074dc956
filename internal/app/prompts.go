package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/schedule"
	"github.com/spool-bot/spool/subagents"
)

// Prompt is what each model call of an agent costs before anything is said.
type Prompt struct {
	Agent string
	// InstructionTokens and ToolTokens are estimates, as made to fit a context window.
	InstructionTokens, ToolTokens int
	Tools                         int
	// Uncounted says what else is in it, which cannot be known offline.
	Uncounted []string
}

// Prompts measures each agent's prompt for someone who holds every role. It starts nothing and reaches no server.
func Prompts(ctx context.Context, cfg *config.Config) (prompts []Prompt, err error) {
	b, discard, err := scratchBuilder(cfg, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, discard()) }()
	var remote []string
	for name, entry := range cfg.Tools {
		if entry.MCP != nil {
			b.made[name], remote = tools.Set{}, append(remote, name)
		}
	}
	b.standInForDaemon()
	for _, name := range slices.Sorted(maps.Keys(cfg.Agents)) {
		settings := cfg.Agents[name]
		usual := placement{name, cmp.Or(settings.Model, slices.Min(slices.Collect(maps.Keys(cfg.Models)))), asTop}
		if channelOf(cfg, name) == "" && isDelegate(cfg, name) {
			usual.as = asSub
		}
		req, err := b.firstRequest(ctx, usual)
		if err != nil {
			return nil, fmt.Errorf("build the prompt of %s: %w", name, err)
		}
		p := Prompt{Agent: name, InstructionTokens: textTokens(req.System), Tools: len(req.Tools)}
		for _, tool := range req.Tools {
			p.ToolTokens += textTokens(tool.Name + tool.Description + string(tool.Schema))
		}
		for _, entry := range settings.Tools {
			if slices.Contains(remote, entry) {
				p.Uncounted = append(p.Uncounted, "the MCP tools of "+entry)
			}
		}
		for _, item := range settings.Context {
			p.Uncounted = append(p.Uncounted, "the result of "+item.Tool)
		}
		prompts = append(prompts, p)
	}
	return prompts, nil
}

// standInForDaemon gives the builder channels and a scheduler that never run, as some built-in tools are offered only where they exist.
func (b *builder) standInForDaemon() {
	b.channels = map[string]*channel{}
	for name := range b.cfg.Channels {
		b.channels[name] = &channel{}
	}
	b.scheduler = schedule.New(b.cfg, b.store, b.store.State(), b.channels, b.log)
}

// greeting returns a first message to an agent, from someone who holds every role.
func (b *builder) greeting(p placement) core.Input {
	asker, in := TryOptions{}.asker(b.cfg), core.Input{ChatInput: "Hello."}
	if p.as != asTop {
		in.Path = trialPath
	} else if channel := channelOf(b.cfg, p.agent); channel != "" {
		asker.Channel = channel
	}
	in.Scope = new(trial).scope(b.cfg, asker)
	return in
}

// firstRequest runs an agent, without its context, up to where it asks its model.
func (b *builder) firstRequest(ctx context.Context, p placement) (model.Request, error) {
	cfg := b.cfg.Agents[p.agent]
	var first stopAtRequest
	var agent core.Answerer
	switch cfg.Kind {
	case config.Classifier:
		agent = &subagents.Classifier{Config: cfg, Model: &first}
	case config.Summarizer:
		agent = &subagents.Summarizer{Config: cfg, Model: &first, Window: b.cfg.Models[p.model].ContextWindow}
	default:
		loop := b.agent(cfg, p.model, p.as)
		agent, loop.Model, loop.Memory = loop, &first, nil
	}
	if _, err := agent.Run(ctx, b.greeting(p)); !errors.Is(err, errMeasured) {
		return model.Request{}, err
	}
	return first.Request, nil
}

func textTokens(text string) int { return model.Tokens([]model.Message{{Text: text}}) }

// channelOf returns the first channel that hands messages to an agent, or "".
func channelOf(cfg *config.Config, agent string) string {
	for _, name := range slices.Sorted(maps.Keys(cfg.Channels)) {
		c := cfg.Channels[name]
		if c.Agent == agent || slices.ContainsFunc(c.Routes, func(r config.Route) bool { return r.Agent == agent }) {
			return name
		}
	}
	return ""
}

// isDelegate reports whether another agent or a workflow calls an agent.
func isDelegate(cfg *config.Config, agent string) bool {
	for _, parent := range cfg.Agents {
		if slices.Contains(parent.Tools, agent) || slices.Contains(parent.Subagents, agent) {
			return true
		}
	}
	for _, entry := range cfg.Tools {
		if entry.Workflow != nil && slices.ContainsFunc(slices.Collect(entry.Workflow.Steps.All()), func(s *config.Step) bool { return s.Call == agent }) {
			return true
		}
	}
	return false
}

var errMeasured = errors.New("the prompt is measured")

// stopAtRequest is a model that keeps what it is asked, and ends the run.
type stopAtRequest struct{ model.Request }

func (f *stopAtRequest) Call(_ context.Context, req model.Request) (model.Reply, error) {
	f.Request = req
	return model.Reply{}, errMeasured
}
