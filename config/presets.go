package config

// preset is what a provider's name stands for.
type preset struct {
	protocol Protocol
	baseURL  string
	// keyVariable is read only for baseURL, so that its key never goes to another host.
	keyVariable string
	// contextWindow is one that the provider's usual models have. Ollama's is its server's
	// default, as it silently drops what exceeds that.
	contextWindow int
	// nativeSchema is set where the provider's usual models take a schema.
	nativeSchema bool
}

func presets() map[string]preset {
	return map[string]preset{
		"openai":     {OpenAI, "https://api.openai.com/v1", "OPENAI_API_KEY", 128_000, true},
		"anthropic":  {Anthropic, "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", 200_000, true},
		"gemini":     {OpenAI, "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", 1_000_000, true},
		"openrouter": {OpenAI, "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", 128_000, false},
		"azure":      {OpenAI, "", "", 128_000, true},
		"deepseek":   {OpenAI, "https://api.deepseek.com", "DEEPSEEK_API_KEY", 128_000, false},
		"groq":       {OpenAI, "https://api.groq.com/openai/v1", "GROQ_API_KEY", 128_000, false},
		"ollama":     {OpenAI, "http://localhost:11434/v1", "", 4096, true},
		"vllm":       {OpenAI, "http://localhost:8000/v1", "", 32_768, true},
		"llamacpp":   {OpenAI, "http://localhost:8080/v1", "", 32_768, true},
		"scripted":   {Scripted, "", "", 128_000, false},
	}
}
