package coretest

import (
	"path/filepath"
	"sync"
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/tools"
)

// baseConfig is the least that loads, with two roles.
const baseConfig = `
models: {main: {provider: ollama, model: m}}
agents: {assistant: {instructions: You help.}}
channels: {chat: {type: telegram, token: x, agent: assistant, allow: {users: "*"}}}
roles: {staff: ["chat:1"], finance: ["chat:2"]}
`

// Turn is one turn that Ann has put to the agent "assistant" in a direct chat. It may be run any number of times.
type Turn struct {
	Config  *config.Config
	Asker   chat.Asker
	Journal Journal

	mu        sync.Mutex
	approvals map[journal.Path]*chat.Approval
}

// NewTurn returns a turn under a config that has the agent, the roles staff and finance, and any more top-level keys in yaml.
func NewTurn(t testing.TB, yaml string) *Turn {
	t.Helper()
	cfg, err := config.Parse(filepath.Join(t.TempDir(), "spool.yaml"), []byte(baseConfig+yaml), nil)
	if err != nil {
		t.Fatal(err)
	}
	return &Turn{
		Config:    cfg,
		Asker:     chat.Asker{Sender: chat.Sender{Channel: "chat", ID: "ann", Name: "Ann"}},
		approvals: map[journal.Path]*chat.Approval{},
	}
}

// Scope returns the scope for one run of the turn.
func (t *Turn) Scope() *tools.Scope {
	return &tools.Scope{
		Turn: "turn", Address: chat.Address{Channel: "chat", Chat: "ann", Direct: true}, Asker: t.Asker, Agent: "assistant",
		Config: t.Config, Journal: &t.Journal, Results: &t.Journal, Approver: t, Progress: noProgress{},
	}
}

// Approval implements [tools.Approver].
func (t *Turn) Approval(path journal.Path, tool *tools.Tool, args string, rule *config.Approval) *chat.Approval {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.approvals[path] == nil && rule != nil {
		t.approvals[path] = &chat.Approval{Path: string(path), Tool: tool.Name, Args: args, State: chat.ApprovalOpen, Reasons: rule.Reasons}
	}
	return t.approvals[path]
}

// Decide parks the turn, has the asker decide all its open approvals, and readies it for its next run.
func (t *Turn) Decide(approve bool) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, a := range t.approvals {
		if a.State != chat.ApprovalOpen {
			continue
		}
		a.Votes = []chat.Vote{{By: t.Asker.Sender, Approve: approve}}
		a.State = chat.ApprovalDenied
		if approve {
			a.State = chat.ApprovalGranted
		}
	}
	err := t.Journal.Flush()
	t.Journal.Restart()
	return err
}

type noProgress struct{}

func (noProgress) Text(string)     {}
func (noProgress) Plan(string)     {}
func (noProgress) Activity(string) {}
func (noProgress) Stop() bool      { return false }
