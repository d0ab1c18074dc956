package app

import (
	"cmp"
	"log/slog"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/anthropic"
	"github.com/spool-bot/spool/core/model/openai"
	"github.com/spool-bot/spool/core/model/scripted"
	"github.com/spool-bot/spool/core/schema"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/subagents"
)

// The default max_iterations.
const (
	topIterations = 50
	subIterations = 15
)

// builder makes agents from the config. They share one endpoint for each model, and one toolbox.
type builder struct {
	*toolbox
	endpoints map[string]*model.Endpoint
}

func newBuilder(cfg *config.Config, st store.Store, log *slog.Logger) *builder {
	b := &builder{&toolbox{cfg: cfg, store: st, log: log, made: map[string]tools.Source{}}, map[string]*model.Endpoint{}}
	for name, m := range cfg.Models {
		b.endpoints[name] = model.NewEndpoint(m, provider(m), log)
	}
	return b
}

// agents returns each agent that can be a channel's, which is each that has a model without a parent.
func (b *builder) agents() map[string]*core.Agent {
	cfg, st, log := b.cfg, b.store, b.log
	agents := map[string]*core.Agent{}
	for name, settings := range cfg.Agents {
		modelName := cmp.Or(settings.Model, cfg.DefaultModel())
		if modelName == "" {
			continue
		}
		agent := b.agent(settings, modelName, topIterations)
		for _, entry := range cfg.Builtins(settings) {
			agent.Tools = append(agent.Tools, b.builtin(entry))
		}
		if len(agent.Tools) > 1 {
			agent.Tools = append(agent.Tools, tools.ResultReader())
		}
		agent.Memory = &memory.Memory{Store: st, Window: settings.Memory.Window, Room: cfg.Models[modelName].ContextWindow, Log: log}
		if settings.Memory.Summarize {
			agent.Memory.Summarizer = agent.Model
		}
		agents[name] = agent
	}
	return agents
}

func provider(cfg *config.Model) model.Provider {
	switch cfg.Protocol {
	case config.Anthropic:
		return anthropic.New(cfg)
	case config.Scripted:
		return scripted.New(cfg)
	default:
		return openai.New(cfg)
	}
}

func (b *builder) chain(name string) model.Chain {
	chain := model.Chain{b.endpoints[name]}
	for _, fallback := range b.cfg.Models[name].Fallback {
		chain = append(chain, b.endpoints[fallback])
	}
	return chain
}

func (b *builder) agent(cfg *config.Agent, modelName string, iterations int) *core.Agent {
	agent := &core.Agent{
		Instructions: b.cfg.Scrub(cfg.Instructions), Model: b.chain(modelName),
		MaxIterations: cmp.Or(cfg.MaxIterations, iterations), Tools: []tools.Source{tools.Environment()},
	}
	for _, name := range cfg.Tools {
		agent.Tools = append(agent.Tools, b.source(name, modelName))
	}
	if len(cfg.Subagents) > 0 {
		var delegates []*tools.Tool
		for _, name := range cfg.Subagents {
			delegates = append(delegates, b.subagent(name, modelName))
		}
		agent.Tools = append(agent.Tools, subagents.Delegation(delegates))
	}
	if len(agent.Tools) > 1 {
		agent.Tools = append(agent.Tools, tools.ResultReader())
	}
	if cfg.OutputSchema != nil {
		agent.Structure = &core.Structure{Schema: schema.New(cfg.OutputSchema), Fixer: b.chain(cmp.Or(cfg.Fixer.Model, modelName)), Tries: cfg.Fixer.Tries}
	}
	return agent
}

// source returns the tools of an entry, or an agent as a tool.
func (b *builder) source(name, parentModel string) tools.Source {
	if entry := b.cfg.Tools[name]; entry != nil {
		return b.entry(entry, func(name string) tools.Source { return b.source(name, parentModel) })
	}
	return b.subagent(name, parentModel)
}

func (b *builder) subagent(name, parentModel string) *tools.Tool {
	cfg := b.cfg.Agents[name]
	return subagents.Tool(cfg, b.agent(cfg, cmp.Or(cfg.Model, parentModel), subIterations))
}
