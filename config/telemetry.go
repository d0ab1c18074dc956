package config

// Telemetry configures the export of traces.
type Telemetry struct{}

func (c *Config) checkTelemetry(*loader) {}
