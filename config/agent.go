package config

import (
	"encoding/json"
	"time"
)

// Agent is one entry under agents.
type Agent struct {
	Name string `yaml:"-"`
	// Description tells a parent agent what this one is for.
	Description string `yaml:"description"`
	// Model names an entry under models. Empty, which "auto" also gives, means
	// the parent's, or DefaultModel where there is no parent.
	Model        string `yaml:"model"`
	Instructions string `yaml:"instructions"`
	// Tools names entries under tools, or agents, which then are tools of their own name.
	Tools []string `yaml:"tools"`
	// Subagents names the agents that delegate_subagent reaches.
	Subagents []string `yaml:"subagents"`
	// Roles limits the agent to people who hold one of them.
	Roles  []string `yaml:"roles"`
	Memory Memory   `yaml:"memory"`
	// MaxIterations caps the model calls that ask for tools. Zero means 50, or 15 as a sub-agent.
	MaxIterations int `yaml:"max_iterations"`
	// Timeout caps a turn's working time. Default: 15m.
	Timeout time.Duration `yaml:"timeout"`
	// OnBusy is "queue", the default, or "steer".
	OnBusy string `yaml:"on_busy"`

	// Approval, if set, must be given before the agent is run as a sub-agent.
	Approval *Approval `yaml:"approval"`
	// OnError is as for a [Tool], when the agent is run as a sub-agent.
	OnError string `yaml:"on_error"`

	// OutputSchema, if set, is a valid JSON Schema that the answer must follow.
	OutputSchema json.RawMessage `yaml:"output_schema"`
	Fixer        Fixer           `yaml:"fixer"`
	// Reply, if set, renders the structured answer, which it knows as output.
	Reply *Template `yaml:"reply"`
}

// Memory says how much of a thread an agent is reminded of.
type Memory struct {
	// Window is a number of earlier exchanges. Default: 50.
	Window int `yaml:"window"`
	// Summarize folds what leaves the window into a rolling summary.
	Summarize bool `yaml:"summarize"`
}

// Fixer repairs an answer that does not follow its schema. In YAML it may be just a model's name.
type Fixer struct {
	// Model names an entry under models. Empty means the agent's own.
	Model string `yaml:"model"`
	// Tries caps the repairs. Default: 2.
	Tries int `yaml:"tries"`
}

// DefaultModel returns the model of a top-level agent that names none: the only one, if there is just one.
func (c *Config) DefaultModel() string {
	if len(c.Models) == 1 {
		for name := range c.Models {
			return name
		}
	}
	return ""
}
