package config

import (
	"regexp"
	"slices"
)

var (
	sightedName = regexp.MustCompile(`(?i)vision|vl\b|llava|pixtral|moondream|minicpm-v|deepseek-flash|gemma-?[3-9]|llama-?4|mistral-small-?3\.[1-9]`)
	blindName   = regexp.MustCompile(`(?i)gpt-3\.5|gpt-4(-\d{4}|-32k)?$|o[13]-mini|gpt-oss|deepseek|llama-?3`)
)

// seesImages guesses whether a model takes images: by its name or, failing that, by what its provider's usual models do.
func (m *Model) seesImages() bool {
	hosted := slices.Contains([]string{"openai", "anthropic", "gemini", "openrouter", "azure"}, m.Provider)
	return sightedName.MatchString(m.Model) || hosted && !blindName.MatchString(m.Model)
}
