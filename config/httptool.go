package config

// HTTPTool is the settings of a tool of the type "http".
type HTTPTool struct {
	Method string    `yaml:"method"`
	URL    *Template `yaml:"url"`
}
