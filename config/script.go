package config

import (
	"encoding/json"
	"regexp"
)

// ScriptRule is one rule of a scripted model. The first rule whose patterns
// all match gives the reply. A pattern's named group stands in Say and in the
// strings of Args as $name.
type ScriptRule struct {
	// System is matched against the instructions.
	System *regexp.Regexp `yaml:"system"`
	// Input is matched against the user's latest message.
	Input *regexp.Regexp `yaml:"input"`
	// Earlier is matched against the user's earlier messages, the newest first.
	Earlier *regexp.Regexp `yaml:"earlier"`
	// Result is matched against the tool results that end the request. A rule
	// with it applies only after a call, and a rule without it only before one.
	Result *regexp.Regexp `yaml:"result"`

	Say  string `yaml:"say"`
	Call string `yaml:"call"`
	// Args is a JSON object.
	Args json.RawMessage `yaml:"args"`
}
