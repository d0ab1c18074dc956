package tools

import (
	"slices"
	"strings"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/label"
)

// Having returns the scope of calls that are chosen after reading something with these labels.
func (s *Scope) Having(labels [][]string) *Scope {
	if len(labels) == 0 {
		return s
	}
	after := s.child()
	after.Read = label.Join(s.Read, labels)
	return after
}

// AfterUntrusted returns the strictest after_untrusted of the agents through which the turn has come here.
func (s *Scope) AfterUntrusted() string {
	strictest := s.Guard
	if s.Config == nil {
		return strictest
	}
	for _, name := range append(slices.Clip(s.Lineage), s.Agent) {
		if agent := s.Config.Agents[name]; agent != nil {
			strictest = config.Stricter(strictest, agent.AfterUntrusted)
		}
	}
	return strictest
}

// entry returns the entry under tools that gives the call's tool, or nil.
func (v *invocation) entry() *config.Tool {
	name, _, _ := strings.Cut(v.tool.Rule, "/")
	return v.Config.Tools[name]
}

// sourceLabel returns the label that an untrusted tool gives its results, errors and files.
func (v *invocation) sourceLabel() label.Set {
	entry := v.entry()
	if entry == nil || !entry.Untrusted {
		return nil
	}
	return label.Untrusted(v.tool.Name)
}

// argumentLabels returns the roles that restrict the call's arguments, and so any result, which may repeat them.
func (v *invocation) argumentLabels() label.Set {
	if v.asked.Args == "{}" {
		return nil
	}
	return label.OnlyRoles(v.Read)
}

// acts reports whether the call can change something outside, or carry data to a host that its arguments choose.
func (v *invocation) acts() bool {
	entry := v.entry()
	choosesHost := entry != nil && entry.HTTP != nil && entry.HTTP.OpenHost
	return choosesHost || v.tool.Effect.changes() && !v.tool.StartsJob
}

// untrustedSources names the untrusted text that the call follows, or returns "".
func (v *invocation) untrustedSources() string { return strings.Join(label.Sources(v.Read), ", ") }

// untrustedRefusal returns why after_untrusted forbids the call, or nil.
func (v *invocation) untrustedRefusal() Failure {
	sources := v.untrustedSources()
	if sources == "" || !v.acts() || v.AfterUntrusted() != config.RefuseAfterUntrusted {
		return nil
	}
	return Fail("after_untrusted", "This call did not run, as it follows untrusted text from "+sources+". Do not try it again. Tell the user.")
}

// untrustedReasons returns why after_untrusted wants the call approved, if it does.
// A call that needs approval anyway gets the reason too, as those who decide should know.
func (v *invocation) untrustedReasons() []string {
	sources := v.untrustedSources()
	if sources == "" {
		return nil
	}
	own := v.Config.ApprovalOf(v.tool.Rule)
	guarded := v.acts() && v.AfterUntrusted() == config.ApproveAfterUntrusted
	if !guarded && (own == nil || !v.applies(own)) {
		return nil
	}
	return []string{v.Config.Messages.AfterUntrusted.With("sources", sources)}
}
