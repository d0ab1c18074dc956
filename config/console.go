package config

// Console configures the operator's pages.
type Console struct{}

func (c *Config) checkConsole(*loader) {}
