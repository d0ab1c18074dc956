package config

// ProtocolType is an API through which models are reached.
type ProtocolType struct {
	Name Protocol
	// Providers are the values of a model's provider key that speak it.
	Providers []Provider
	// Settings, if set, returns a pointer to a new struct that holds the protocol's defaults. The entry's
	// further keys are decoded into it by its yaml tags, and it becomes [Model.Settings].
	Settings func() any
	// Check, if set, validates an entry once it has its provider's defaults.
	Check func(c *Checker, model *Model)
}

// Provider is what one value of a model's provider key stands for.
type Provider struct {
	// Name is in lower case.
	Name    string
	BaseURL string
	// KeyVariable names the variable that holds the key. It is read only for BaseURL, so that the key never goes to another host.
	KeyVariable string
	// ContextWindow is one that the provider's usual models have.
	ContextWindow int
	// NativeSchema is set where the provider's usual models take a JSON Schema for their answer.
	NativeSchema bool
}

func standardProtocols() []ProtocolType {
	return []ProtocolType{
		{Name: OpenAI, Providers: []Provider{
			{"openai", "https://api.openai.com/v1", "OPENAI_API_KEY", 128_000, true},
			{"gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", 1_000_000, true},
			{"openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", 128_000, false},
			{"azure", "", "", 128_000, true},
			{"deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", 128_000, false},
			{"groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", 128_000, false},
			// Ollama's window is its server's default, as it silently drops what exceeds that.
			{"ollama", "http://localhost:11434/v1", "", 4096, true},
			{"vllm", "http://localhost:8000/v1", "", 32_768, true},
			{"llamacpp", "http://localhost:8080/v1", "", 32_768, true},
		}},
		{Name: Anthropic, Providers: []Provider{{"anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", 200_000, true}}},
		{Name: Scripted, Providers: []Provider{{"scripted", "", "", 128_000, false}}},
	}
}

// preset is a provider and the protocol that it speaks.
type preset struct {
	Provider
	protocol ProtocolType
}

// presets returns every provider by its name.
func (t Types) presets() map[string]preset {
	all := map[string]preset{}
	for _, protocol := range t.Protocols {
		for _, provider := range protocol.Providers {
			all[provider.Name] = preset{provider, protocol}
		}
	}
	return all
}

func (*Model) variants(types Types) (key string, all []variant) {
	for name, preset := range sorted(types.presets()) {
		all = append(all, variant{name: name, settings: preset.protocol.Settings})
	}
	return "provider", all
}

func (m *Model) setSettings(_ Types, _ string, settings any) { m.Settings = settings }
