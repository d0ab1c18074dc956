package testfile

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
	// Once passes the rule over after it has given one reply.
	Once bool `yaml:"once"`

	Say  string `yaml:"say"`
	Call string `yaml:"call"`
	// Args is a JSON object.
	Args json.RawMessage `yaml:"args"`
	// Calls are several that one reply makes, in place of Call.
	Calls []ScriptCall `yaml:"calls"`
	// Cut marks Say as ended by the token limit.
	Cut bool `yaml:"cut"`
	// Fail, if set, is why the model is unavailable, in place of a reply.
	Fail string `yaml:"fail"`
}

// ScriptCall is a call that a scripted model makes.
type ScriptCall struct {
	Call string `yaml:"call"`
	// Args is a JSON object. RawArgs is text that is passed in its place, and need not be JSON.
	Args    json.RawMessage `yaml:"args"`
	RawArgs string          `yaml:"raw_args"`
}

// CheckScript finds the mistakes in the rules of a scripted model, and gives empty arguments to calls that have none.
func CheckScript(r Report, rules []ScriptRule) {
	for i := range rules {
		rule := &rules[i]
		calls := r.Given(&rule.Call) || len(rule.Calls) > 0
		switch replies := calls || r.Given(&rule.Say); {
		case !replies && rule.Fail == "":
			r.Fail(rule, "a rule needs say or call")
		case replies && rule.Fail != "":
			r.Fail(&rule.Fail, "a rule that fails neither says nor calls anything")
		case r.Given(&rule.Call) && len(rule.Calls) > 0:
			r.Fail(&rule.Calls, "a rule takes call or calls, not both")
		case calls && rule.Cut:
			r.Fail(&rule.Cut, "a reply that is cut has no calls")
		case rule.Args != nil && !r.Given(&rule.Call):
			r.Fail(&rule.Args, "args needs call")
		case rule.Call != "":
			settleArgs(r, &rule.Args)
		}
		for j := range rule.Calls {
			rule.Calls[j].check(r)
		}
	}
}

func (c *ScriptCall) check(r Report) {
	r.Need(c, &c.Call, "a call needs call: the tool's name")
	if c.Args != nil && c.RawArgs != "" {
		r.Fail(&c.RawArgs, "a call takes args or raw_args, not both")
	}
	settleArgs(r, &c.Args)
}

// settleArgs checks arguments, and makes missing ones empty.
func settleArgs(r Report, args *json.RawMessage) {
	if *args == nil {
		*args = json.RawMessage("{}")
	} else if (*args)[0] != '{' {
		r.Fail(args, "args must be keys and values")
	}
}
