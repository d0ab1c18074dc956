package config

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Tool is one entry under tools: what every tool has, and the settings of its type.
type Tool struct {
	Name string `yaml:"-"`
	// Type is "http".
	Type        string `yaml:"type" oneof:"http"`
	Description string `yaml:"description"`
	Params      Params `yaml:"params"`
	// Schema is the JSON Schema that params add up to: an object, closed to other properties.
	Schema json.RawMessage `yaml:"-"`
	// Idempotent reports that a repeated call does no harm. Default: for GET and HEAD.
	Idempotent bool `yaml:"idempotent"`
	// ReadOnly reports an idempotent tool that has no side effect at all.
	ReadOnly bool `yaml:"-"`
	// Roles limits the tool to people who hold one of them.
	Roles []string `yaml:"roles" min:"1"`
	// Approval, if set, must be given before a call runs.
	Approval *Approval `yaml:"approval" on:""`
	// Timeout caps one attempt. Default: 30s.
	Timeout time.Duration `yaml:"timeout" min:"1"`
	// Retry is for idempotent tools only. Default: 1 try, 1s.
	Retry Retry `yaml:"retry" short:"tries"`
	// OnError is "return", the default, which tells the model, or "fail", which ends the turn.
	OnError string `yaml:"on_error" oneof:"return fail"`
	// Fingerprint changes with what a call does: its parameters, and where and
	// what it sends. Descriptions, secrets, roles and approval leave it alone.
	Fingerprint string `yaml:"-"`

	// HTTP is set for the type "http". In YAML its keys stand beside those above.
	HTTP *HTTPTool `yaml:",inline" for:"http"`
}

// Approval says who must agree to a call. In YAML, true gives the defaults.
type Approval struct {
	// Approvers are people, groups or role names. Empty means the asker alone.
	Approvers []string `yaml:"approvers" min:"1"`
	// When, if set, limits approval to the calls for which it is true.
	When *Expression `yaml:"when" sees:"args"`
	// Quorum is how many must approve. Default: 1.
	Quorum int `yaml:"quorum" min:"1"`
	// Self lets an approver approve their own request. Default: true.
	Self bool `yaml:"self"`
	// To is the chat that gets the card, as "channel:id". Empty means the asker's thread.
	To string `yaml:"to"`
	// Timeout is how long the card stays open. Default: 45m.
	Timeout time.Duration `yaml:"timeout" min:"1"`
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

func (t *Tool) defaults() {
	t.Timeout, t.Retry, t.OnError = 30*time.Second, Retry{Tries: 1, Wait: time.Second}, "return"
}

func (t *Tool) check(l *loader) {
	l.checkToolName(mapKey{&l.config.Tools, t.Name}, t.Name)
	l.need(t, &t.Type, "the tool %q needs a type", t.Name)
	l.need(t, &t.Description, "the tool %q needs a description, which tells the model when to use it", t.Name)
	if t.HTTP != nil {
		t.HTTP.check(l, t)
	}
	if t.Retry.Tries > 1 && !t.Idempotent && t.Type != "" {
		l.fail(&t.Retry, "retry could repeat a side effect: set idempotent: true if a repeated call does no harm")
	}
	t.Schema = t.Params.schema()
	l.compileSchema(&t.Params, t.Schema)
	params := make([]string, len(t.Params))
	for i, param := range t.Params {
		params[i] = param.Name
	}
	if !l.broken[l.node(&t.Params)] {
		l.checkArgs(t, params)
	}
	l.checkRoles(t.Roles)
	t.Approval.check(l)
}

// effect returns the settings that decide what a call does.
func (t *Tool) effect() []any {
	effect := []any{t.Type, withoutDescriptions(t.Schema)}
	if h := t.HTTP; h != nil {
		effect = append(effect, h.Method, h.URL, h.Query, h.Headers, h.Body)
	}
	return effect
}

func (a *Approval) defaults() { a.Quorum, a.Self, a.Timeout = 1, true, 45*time.Minute }

func (a *Approval) check(l *loader) {
	if a == nil {
		return
	}
	before := len(l.mistakes)
	for i, approver := range a.Approvers {
		if strings.Contains(approver, ":") {
			l.checkPerson(&a.Approvers[i])
		} else {
			l.refer(&a.Approvers[i], "role", approver, l.config.Roles.names())
		}
	}
	people := l.config.Roles.members(a.Approvers)
	switch {
	case len(l.mistakes) > before:
	case !l.given(&a.Approvers) && !a.Self:
		l.fail(&a.Self, "self: false needs approvers, as without them only the asker may approve")
	case !l.given(&a.Approvers) && a.Quorum > 1:
		l.fail(&a.Quorum, "a quorum of %d needs approvers, as without them only the asker may approve", a.Quorum)
	case l.given(&a.Approvers) && len(people) < a.Quorum && !slices.ContainsFunc(people, l.config.mayBeGroup):
		l.fail(&a.Approvers, "the quorum is %d, but the approvers add up to %d", a.Quorum, len(people))
	}
	if a.When != nil && !a.When.mayBeBool() {
		l.fail(&a.When, "when must be true or false, as args.amount > 100 is")
	}
	l.checkChat(&a.To)
}
