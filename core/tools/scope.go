package tools

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/model"
)

// Scope is one running turn. All its agents and tools share it, at any depth
// but for Lineage, and a model can change nothing in it.
type Scope struct {
	Turn    chat.TurnID
	Address chat.Address
	Asker   chat.Asker
	// Agent is the one that the turn was put to.
	Agent string
	// Scheduled marks a turn that the clock started. It can start neither jobs nor schedules.
	Scheduled bool
	// Unattended marks a turn with no person behind it, and so no asker to approve.
	Unattended bool
	Config     *config.Config
	Journal    journal.Journal
	Approver   Approver
	Meter      model.Meter
	Results    Results
	Files      *Shelf
	Progress   chat.Progress
	// Intercept, if set, is given each attempt at a tool.
	Intercept Interceptor
	// Lineage names the sub-agents through which the turn has come here, outermost first.
	Lineage []string

	root   *Scope // nil in the top agent's, which keeps what follows for all
	mu     sync.Mutex
	active []string
}

// Within returns the scope of a sub-agent.
func (s *Scope) Within(agent string) *Scope {
	return &Scope{
		Turn: s.Turn, Address: s.Address, Asker: s.Asker, Agent: s.Agent, Scheduled: s.Scheduled, Unattended: s.Unattended,
		Config: s.Config, Journal: s.Journal, Approver: s.Approver, Files: s.Files, Intercept: s.Intercept,
		Meter: s.Meter, Results: s.Results, Progress: s.Progress, Lineage: append(slices.Clip(s.Lineage), agent), root: cmp.Or(s.root, s),
	}
}

// Approver keeps a turn's approvals. It is safe for concurrent use.
type Approver interface {
	// Approval returns the approval of the call at a path. If there is none
	// and a rule is given, it opens one. Otherwise it returns nil.
	Approval(path journal.Path, tool *Tool, args string, rule *config.Approval) *chat.Approval
}

// Now returns the time in the config's zone.
func (s *Scope) Now() time.Time { return time.Now().In(s.Config.Timezone) }

// show names a tool in the chat until the returned function is called.
func (s *Scope) show(name string) (done func()) {
	s = cmp.Or(s.root, s)
	update := func(change func()) {
		s.mu.Lock()
		defer s.mu.Unlock()
		change()
		s.Progress.Activity(strings.Join(slices.Compact(slices.Clone(s.active)), ", "))
	}
	update(func() { s.active = append(s.active, name) })
	return func() {
		update(func() {
			i := slices.Index(s.active, name)
			s.active = slices.Delete(s.active, i, i+1)
		})
	}
}
