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
)

// other is any OpenAI-compatible server. It has variables of its own, so that OpenAI's key is not sent there.
const other = "other"

func providers() []string {
	return []string{"openai", "anthropic", "gemini", "openrouter", "azure", "deepseek", "groq", "ollama", "vllm", "llamacpp", other}
}

func isLocal(provider string) bool {
	return slices.Contains([]string{"ollama", "vllm", "llamacpp"}, provider)
}

// providerVariable returns the name of one of a provider's variables.
func providerVariable(provider, what string) string {
	if provider == other {
		provider = "model"
	}
	return strings.ToUpper(provider) + "_" + what
}

func (w *wizard) model(ctx context.Context) error {
	m, chosen := &w.draft.model, ""
	_, err := w.settle(ctx, func(again bool) error {
		provider, err := w.chooseProvider(ctx, chosen)
		if err != nil {
			return err
		}
		if provider != chosen {
			if again {
				w.Model, w.BaseURL, w.APIKey = "", "", "" // They were meant for the other provider.
			}
			*m, again = modelDraft{provider: provider}, false
			m.key.name, m.baseURL.name = providerVariable(provider, "API_KEY"), providerVariable(provider, "BASE_URL")
		}
		chosen = provider
		return w.fillModel(ctx, m, again)
	}, func(cfg *config.Config) doctor.Probe { return app.ModelProbe(w.Kinds, cfg, "main") })
	return err
}

func (w *wizard) fillModel(ctx context.Context, m *modelDraft, again bool) error {
	address := setting{label: "Base URL, with its version, such as /v1", flag: "--base-url", given: w.BaseURL, variable: m.baseURL.name}
	if isLocal(m.provider) {
		address.label, address.optional = "Base URL (empty for the usual port on this machine)", true
	}
	hosted := m.provider != other && m.provider != "azure" && !isLocal(m.provider)
	if !hosted || cmp.Or(m.baseURL.value, w.BaseURL, w.variable(m.baseURL.name)) != "" {
		if err := w.fill(ctx, &m.baseURL.value, address, again); err != nil {
			return err
		}
	}
	// Anthropic's own clients take this address without its version.
	if url := &m.baseURL.value; m.provider == "anthropic" && *url != "" && !strings.Contains(*url, "/v1") {
		*url = strings.TrimRight(*url, "/") + "/v1"
	}
	key := setting{label: "API key (hidden)", flag: "--api-key", given: w.APIKey, variable: m.key.name, secret: true}
	if m.provider != "azure" && (m.baseURL.value != "" || !hosted) {
		key.label, key.optional = "API key, if it needs one (hidden)", true
	}
	if err := w.fill(ctx, &m.key.value, key, again); err != nil {
		return err
	}
	return w.fillName(ctx, m, again)
}

// chooseProvider asks in any case if there is one from before.
func (w *wizard) chooseProvider(ctx context.Context, before string) (string, error) {
	if before == "" && w.Provider != "" {
		return oneOf("--provider", w.Provider, providers())
	}
	usual := cmp.Or(before, w.likelyProvider())
	switch {
	case w.terminal != nil:
		return w.choose(ctx, "Who runs the model (other: any OpenAI-compatible server)", providers(), cmp.Or(usual, "openai"))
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
	for _, provider := range providers() {
		if w.variable(providerVariable(provider, "API_KEY")) != "" {
			return provider
		}
	}
	return ""
}
