package config

import (
	"encoding/json"
	"time"
)

// Tool is one entry under tools: what every tool has, and the settings of its type.
type Tool struct {
	Name string `yaml:"-"`
	// Type is "http".
	Type        string `yaml:"type"`
	Description string `yaml:"description"`
	// Schema is the JSON Schema that params add up to: an object, closed to other properties.
	Schema json.RawMessage `yaml:"-"`
	// Idempotent reports that a repeated call does no harm. Default: for GET and HEAD.
	Idempotent bool `yaml:"idempotent"`
	// ReadOnly reports an idempotent tool that has no side effect at all.
	ReadOnly bool `yaml:"-"`
	// Roles limits the tool to people who hold one of them.
	Roles []string `yaml:"roles"`
	// Approval, if set, must be given before a call runs.
	Approval *Approval `yaml:"approval"`
	// Timeout caps one attempt. Default: 30s.
	Timeout time.Duration `yaml:"timeout"`
	// Retry is for idempotent tools only. Default: 1 try, 1s.
	Retry Retry `yaml:"retry"`
	// OnError is "return", the default, which tells the model, or "fail", which ends the turn.
	OnError string `yaml:"on_error"`
	// Fingerprint changes with what a call does: its parameters, and where and
	// what it sends. Descriptions, secrets, roles and approval leave it alone.
	Fingerprint string `yaml:"-"`

	// HTTP is set for the type "http". In YAML its keys stand beside those above.
	HTTP *HTTPTool `yaml:"-"`
}

// Approval says who must agree to a call. In YAML, true gives the defaults.
type Approval struct {
	// Approvers are people, groups or role names. Empty means the asker alone.
	Approvers []string `yaml:"approvers"`
	// When, if set, limits approval to the calls for which it is true.
	When *Expression `yaml:"when"`
	// Quorum is how many must approve. Default: 1.
	Quorum int `yaml:"quorum"`
	// Self lets an approver approve their own request. Default: true.
	Self bool `yaml:"self"`
	// To is the chat that gets the card, as "channel:id". Empty means the asker's thread.
	To string `yaml:"to"`
	// Timeout is how long the card stays open. Default: 45m.
	Timeout time.Duration `yaml:"timeout"`
}

// ApprovalOf returns the approval rule of a tool or sub-agent, or nil if it has none.
func (c *Config) ApprovalOf(name string) *Approval {
	if tool := c.Tools[name]; tool != nil {
		return tool.Approval
	}
	if agent := c.Agents[name]; agent != nil {
		return agent.Approval
	}
	return nil
}
