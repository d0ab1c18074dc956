package setup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/app"
	"github.com/spool-bot/spool/internal/doctor"
	"github.com/spool-bot/spool/internal/kind"
)

// other is any OpenAI-compatible server. It has variables of its own, so that OpenAI's key is not sent there.
const other = "other"

// providerChoice is one answer to the question of who runs the model.
type providerChoice struct {
	config.Provider
	protocol kind.Protocol
}

// providerChoices returns the first provider of each protocol, then the further ones, and last [other].
func (w *wizard) providerChoices() []providerChoice {
	var first, further []providerChoice
	for _, protocol := range w.Kinds.Protocols {
		if protocol.Type.Traits.Scripted {
			continue
		}
		for i, provider := range protocol.Type.Providers {
			if i == 0 {
				first = append(first, providerChoice{provider, protocol})
			} else {
				further = append(further, providerChoice{provider, protocol})
			}
		}
	}
	return append(slices.Concat(first, further), providerChoice{Provider: config.Provider{Name: other}})
}

func (w *wizard) providerNames() []string {
	var names []string
	for _, choice := range w.providerChoices() {
		names = append(names, choice.Name)
	}
	return names
}

// variable returns the name of one of the provider's variables, such as OPENAI_BASE_URL for "BASE_URL".
func (c providerChoice) variable(suffix string) string {
	if c.Name == other {
		return "MODEL_" + suffix
	}
	return strings.ToUpper(strings.ReplaceAll(c.Name, "-", "_")) + "_" + suffix
}

func (c providerChoice) keyVariable() string { return cmp.Or(c.KeyVariable, c.variable("API_KEY")) }

func (w *wizard) model(ctx context.Context) error {
	m, previous := &w.draft.model, ""
	_, err := w.settle(ctx, func(again bool) error {
		name, err := w.chooseProvider(ctx, previous)
		if err != nil {
			return err
		}
		provider := w.providerChoices()[slices.Index(w.providerNames(), name)]
		if name != previous {
			if again {
				w.Model, w.BaseURL, w.APIKey = "", "", "" // They were meant for the other provider.
			}
			*m, again = modelDraft{provider: name}, false
			m.key.name, m.baseURL.name = provider.keyVariable(), provider.variable("BASE_URL")
			for _, q := range provider.protocol.Questions {
				m.answers = append(m.answers, answer{key: q.Key, secret: q.Secret, variable: variable{name: provider.variable(strings.ToUpper(q.Key))}})
			}
		}
		previous = name
		return w.fillModel(ctx, provider, m, again)
	}, func(cfg *config.Config) doctor.Probe { return app.ModelProbe(w.Kinds, cfg, "main") })
	return err
}

func (w *wizard) fillModel(ctx context.Context, provider providerChoice, m *modelDraft, again bool) error {
	if err := w.fillBaseURL(ctx, provider, m, again); err != nil {
		return err
	}
	key := setting{label: "API key (hidden)", flag: "--api-key", given: w.APIKey, variable: m.key.name, secret: true}
	needsKey := provider.Deployments || provider.KeyVariable != "" && m.baseURL.value == ""
	if !needsKey {
		key.label, key.optional = "API key, if it needs one (hidden)", true
	}
	if err := w.fill(ctx, &m.key.value, key, again); err != nil {
		return err
	}
	for i, question := range provider.protocol.Questions {
		own := setting{label: question.Label, variable: m.answers[i].name, secret: question.Secret}
		if own.secret {
			own.label += " (hidden)"
		}
		if err := w.fill(ctx, &m.answers[i].value, own, again); err != nil {
			return err
		}
	}
	return w.fillName(ctx, provider, m, again)
}

func (w *wizard) fillBaseURL(ctx context.Context, provider providerChoice, m *modelDraft, again bool) error {
	address := setting{label: "Base URL, with its version, such as /v1", flag: "--base-url", given: w.BaseURL, variable: m.baseURL.name}
	switch {
	case provider.Name == other, provider.Deployments:
		// These have no usual address.
	case strings.HasPrefix(provider.BaseURL, "http://localhost:"):
		address.label, address.optional = "Base URL (empty for the usual port on this machine)", true
	case cmp.Or(m.baseURL.value, w.BaseURL, w.variable(m.baseURL.name)) == "":
		return nil
	}
	if err := w.fill(ctx, &m.baseURL.value, address, again); err != nil {
		return err
	}
	if m.baseURL.value != "" && provider.protocol.CompleteBaseURL != nil {
		m.baseURL.value = provider.protocol.CompleteBaseURL(m.baseURL.value)
	}
	return nil
}

// chooseProvider asks in any case if there is one from before.
func (w *wizard) chooseProvider(ctx context.Context, before string) (string, error) {
	if before == "" && w.Provider != "" {
		return oneOf("--provider", w.Provider, w.providerNames())
	}
	usual := cmp.Or(before, w.likelyProvider())
	switch {
	case w.terminal != nil:
		return w.choose(ctx, "Who runs the model (other: any OpenAI-compatible server)", w.providerNames(), cmp.Or(usual, "openai"))
	case usual == "":
		return "", errors.New("there is no terminal to ask at: pass --provider, or set a key such as OPENAI_API_KEY or ANTHROPIC_API_KEY")
	}
	return usual, nil
}

// likelyProvider goes by the flags and variables, as Spool does without a config. It returns "" if they say nothing.
func (w *wizard) likelyProvider() string {
	if cmp.Or(w.BaseURL, w.variable("OPENAI_BASE_URL")) != "" {
		return "openai"
	}
	if strings.HasPrefix(cmp.Or(w.Model, w.variable("SPOOL_MODEL")), "claude") {
		return "anthropic"
	}
	if w.APIKey != "" {
		return "" // A key must not go to a provider that was only guessed.
	}
	for _, provider := range w.providerChoices() {
		if w.variable(provider.keyVariable()) != "" {
			return provider.Name
		}
	}
	return ""
}
