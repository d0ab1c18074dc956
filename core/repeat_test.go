package core_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/workflow"
	"github.com/spool-bot/spool/internal/coretest"
	"github.com/spool-bot/spool/subagents"
)

const shopConfig = `tools:
  refund: {type: http, description: Refund., method: POST, url: "http://shop.test"}
  payout: {type: http, description: Pay., method: POST, url: "http://shop.test", approval: true}
  twice: {type: workflow, description: Refund twice., steps: [{id: a, call: refund}, {id: b, call: refund}]}
`

// shop is a turn with a tool of each sort.
type shop struct {
	*coretest.Turn
	runs coretest.Runs
	set  tools.Set
}

func newShop(t *testing.T) *shop {
	s := &shop{Turn: coretest.NewTurn(t, shopConfig)}
	refund, poll := s.runs.Tool("refund", tools.SideEffect, nil), s.runs.Tool("poll", tools.SideEffect, nil)
	poll.Repeatable = true
	s.set = tools.Set{
		refund, poll,
		s.runs.Tool("payout", tools.SideEffect, nil),
		s.runs.Tool("email", tools.Idempotent, nil),
		s.runs.Tool("look", tools.ReadOnly, nil),
		s.runs.Tool("lost", tools.SideEffect, coretest.Returns("", errors.New("the line broke"))),
		s.runs.Tool("busy", tools.SideEffect, coretest.Returns("", tools.Fail("rate_limited", "Later."))),
		workflow.New(s.Config.Tools["twice"], func(string) tools.Source { return refund }, nil),
	}
	return s
}

// agent returns an agent that makes one reply of each list of calls, which commas separate, and then answers.
func (s *shop) agent(replies ...string) *core.Agent {
	var script []model.Reply
	for _, calls := range replies {
		script = append(script, coretest.Call(strings.Split(calls, ", ")...))
	}
	agent := newAgent(coretest.Script(append(script, coretest.Say("Done."))...), s.set...)
	agent.MaxIterations = 20
	return agent
}

func (s *shop) addSubAgent(name string, replies ...string) {
	cfg := &config.Agent{Name: name, Schema: []byte(`{"type":"object"}`)}
	s.set = append(s.set, subagents.Tool(cfg, s.agent(replies...)))
}

func TestASideEffectIsNotRepeated(t *testing.T) {
	for name, c := range map[string]struct {
		replies []string
		want    string
	}{
		"in one reply":                 {[]string{"refund, refund"}, "refund"},
		"in another spelling":          {[]string{`refund {"a":40,"b":1}`, `refund {"b":1,"a":40.0}`}, "refund"},
		"other arguments":              {[]string{`refund {"a":1}`, `refund {"a":2}`}, "refund refund"},
		"a read between":               {[]string{"refund", "look", "refund"}, "refund look"},
		"a side effect between":        {[]string{"refund", "email", "refund"}, "refund email refund"},
		"a rejected call between":      {[]string{"refund", "busy", "refund"}, "refund busy"},
		"idempotent":                   {[]string{"email", "email"}, "email"},
		"repeatable":                   {[]string{"poll", "poll", "poll", "poll", "poll"}, "poll poll poll poll poll"},
		"unknown outcome":              {[]string{"lost", "lost"}, "lost"},
		"turned away":                  {[]string{"busy", "busy"}, "busy busy"},
		"parent, then sub-agent":       {[]string{"refund", "clerk"}, "refund"},
		"sub-agent, then parent":       {[]string{"clerk", "refund"}, "refund"},
		"a workflow":                   {[]string{"twice", "twice"}, "refund refund"},
		"side by side":                 {[]string{"thorough, thorough, thorough"}, "refund email"},
		"side by side, there and back": {[]string{"undecided, undecided"}, "refund email refund"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.addSubAgent("clerk", "refund")
			s.addSubAgent("thorough", "refund, email")
			s.addSubAgent("undecided", "refund, email, refund")
			mustRun(t, s.agent(c.replies...), question(s.Turn))
			s.runs.Want(t, strings.Fields(c.want)...)
		})
	}
}

func TestARepeatHasTheRecordedResultAndItsLabels(t *testing.T) {
	s := newShop(t)
	s.set[0].Run = func(context.Context, tools.Call) (tools.Result, error) {
		return tools.Result{Text: "receipt 7", Needs: [][]string{{"finance"}}}, nil
	}
	out := mustRun(t, s.agent("refund, refund"), question(s.Turn))
	told, recorded := out.Messages[3], s.Journal.Call("1.2")
	if told.Failed || !strings.Contains(told.Text, "is a repeat") || !strings.HasSuffix(told.Text, "receipt 7") || len(told.Needs) != 1 {
		t.Errorf("the model was told %+v", told)
	}
	if recorded.Outcome != journal.Repeated || recorded.RepeatOf != "1.1" || recorded.Effect {
		t.Errorf("the journal has %+v", recorded)
	}
}

func TestNoCrashLetsASideEffectRepeat(t *testing.T) {
	for crashAt := 1; ; crashAt++ {
		s := newShop(t)
		s.addSubAgent("clerk", "refund", "refund")
		agent := s.agent("clerk, clerk", "refund")
		s.Journal.CrashAt = crashAt
		_, err := agent.Run(t.Context(), question(s.Turn))
		if err == nil {
			return
		}
		s.Journal.Restart()
		mustRun(t, agent, question(s.Turn))
		if s.runs.Count("refund") != 1 {
			t.Fatalf("%d refunds after a crash at commit %d", s.runs.Count("refund"), crashAt)
		}
	}
}

func TestEqualCallsSideBySideAskForOneApproval(t *testing.T) {
	for range 50 {
		s := newShop(t)
		s.addSubAgent("clerk", "payout")
		agent := s.agent("clerk, clerk", "payout")
		// The second run stands for a restart while the card is open.
		for range 2 {
			_, err := agent.Run(t.Context(), question(s.Turn))
			if !errors.Is(err, tools.ErrWaiting) {
				t.Fatalf("the error is %v, want a wait", err)
			}
		}
		if err := s.Decide(true); err != nil {
			t.Fatal(err)
		}
		mustRun(t, agent, question(s.Turn))
		s.runs.Want(t, "payout")
		if s.Approval("1.1.1.1", nil, "", nil) != nil && s.Approval("1.2.1.1", nil, "", nil) != nil {
			t.Fatal("both sub-agents asked for approval")
		}
	}
}

func TestAModelThatKeepsRepeatingHasToAnswer(t *testing.T) {
	for _, call := range []string{"refund", "clerk"} {
		s := newShop(t)
		s.addSubAgent("clerk", "refund")
		obedient := s.agent(slices.Repeat([]string{call}, 4)...)
		out := mustRun(t, obedient, question(s.Turn))
		requests := obedient.Model.(*coretest.Model).Requests()
		if out.Text != "Done." || requests[3].NoCalls || !requests[4].NoCalls {
			t.Errorf("%s: the answer is %q, and calls were not forbidden from the fifth request on", call, out.Text)
		}
	}
	s := newShop(t)
	_, err := s.agent(slices.Repeat([]string{"refund"}, 9)...).Run(t.Context(), question(s.Turn))
	if !strings.Contains(core.Reason(err), "kept asking") {
		t.Errorf("the error is %v", err)
	}
}
