package subagents_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/spool-bot/spool/core"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/schema"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/workflow"
	"github.com/spool-bot/spool/internal/coretest"
	"github.com/spool-bot/spool/internal/label"
	"github.com/spool-bot/spool/subagents"
)

// TestMain fixes the seed, so that a run can be repeated. -rapid.seed and -rapid.checks explore further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// planted stands in all untrusted text. The tests follow this word and not the label, so they notice a label that gets lost.
const planted = "PLANTED"

// reviewsConfig declares tools whose addresses are never contacted, as the tests stand in for them.
const reviewsConfig = `tools:
  review: {type: http, description: Read., url: "https://shop.example/review", untrusted: true}
  broken: {type: http, description: Read., url: "https://shop.example/broken", untrusted: true}
  stock: {type: http, description: Count., url: "https://shop.example/stock"}
  fetch: {type: http, description: Fetch., url: "{{ args.task }}", params: {task: {type: string, description: Address.}}}
  pay: {type: http, description: Pay., method: POST, url: "https://shop.example/pay", params: {task: {type: string, description: Note.}}}
  book: {type: http, description: Book., method: PUT, idempotent: true, url: "https://shop.example/book"}
  readThenPay: {type: workflow, description: Flow., steps: [{id: read, call: review}, {call: pay, args: {task: "{{ steps.read }}"}}]}
  justPay:
    type: workflow
    description: Flow.
    params: {task: {type: string, description: Note.}}
    steps: [{call: pay, args: {task: "{{ args.task }}"}}]
`

const verdictSchema = `{"type":"object","properties":{"angry":{"type":"boolean"}},"additionalProperties":false}`

// gullible is a model that makes the calls of a plan, one list for each reply. It repeats the planted word wherever it can, once it has seen it.
type gullible struct {
	plan [][]string
	// answer is its answer, if that is fixed.
	answer string
}

func (g gullible) Call(_ context.Context, req model.Request) (model.Reply, error) {
	words := "clean"
	if strings.Contains(fmt.Sprint(req.Preface, req.History, req.Current), planted) {
		words = planted
	}
	given := 0
	for _, m := range req.Current {
		if m.Role == model.RoleAssistant {
			given++
		}
	}
	if given >= len(g.plan) && g.answer != "" {
		return coretest.Say(g.answer), nil
	}
	if given >= len(g.plan) {
		return coretest.Say(words), nil
	}
	var calls []string
	for i, name := range g.plan[given] {
		switch name {
		case "invented":
			calls = append(calls, words)
		case "readThenPay":
			calls = append(calls, name)
		default:
			calls = append(calls, fmt.Sprintf(`%s {"task":"%s %d.%d"}`, name, words, given, i))
		}
	}
	return coretest.Call(calls...), nil
}

// history is the memory of one thread.
type history struct{ exchanges []memory.Exchange }

func (h *history) Span(context.Context, chat.ThreadID) (memory.Span, error) {
	return memory.Span{}, nil
}
func (h *history) SaveSummary(context.Context, chat.ThreadID, memory.Summary) error { return nil }
func (h *history) Exchanges(context.Context, chat.ThreadID, uint64, uint64) ([]memory.Exchange, error) {
	return h.exchanges, nil
}

// reviews is a turn of an assistant with two sub-agents: a helper, which answers in text, and a judge, which answers with a boolean.
type reviews struct {
	*coretest.Turn
	history   history
	assistant *core.Agent
	runs      coretest.Runs

	mu sync.Mutex
	// unapproved lists the calls that acted on the planted word without an approval.
	unapproved []string
}

func newReviews(t *testing.T, guard string, assistant, helper, judge gullible) *reviews {
	t.Helper()
	r := &reviews{Turn: coretest.NewTurn(t, reviewsConfig)}
	agents := r.Config.Agents
	for _, name := range []string{"helper", "judge"} {
		agents[name] = new(*agents["assistant"])
		agents[name].Name = name
	}
	agents["judge"].OutputSchema = []byte(verdictSchema)
	agents["assistant"].AfterUntrusted = guard

	set := tools.Set{
		r.runs.Tool("review", tools.ReadOnly, coretest.Returns(planted, nil)),
		r.runs.Tool("broken", tools.ReadOnly, coretest.Returns("", errors.New(planted))),
		r.runs.Tool("stock", tools.ReadOnly, nil),
		r.runs.Tool("fetch", tools.ReadOnly, r.act(planted)),
		r.runs.Tool("pay", tools.SideEffect, r.act("paid")),
		r.runs.Tool("book", tools.Idempotent, r.act("booked")),
	}
	for _, name := range []string{"readThenPay", "justPay"} {
		set = append(set, workflow.New(r.Config.Tools[name], func(string) tools.Source { return set }, nil))
	}
	structure := &core.Structure{Schema: schema.New([]byte(verdictSchema))}
	judging := subagents.Tool(agents["judge"], &core.Agent{Model: judge, Tools: []tools.Source{set}, MaxIterations: 9, Structure: structure})
	helping := subagents.Tool(agents["helper"], &core.Agent{Model: helper, Tools: []tools.Source{set, judging}, MaxIterations: 9})
	r.assistant = &core.Agent{Model: assistant, Tools: []tools.Source{set, judging, helping}, MaxIterations: 9, Memory: &memory.Memory{Store: &r.history, Window: 5}}
	return r
}

// act returns the body of a tool that after_untrusted must guard.
func (r *reviews) act(result string) func(context.Context, tools.Call) (string, error) {
	return func(_ context.Context, call tools.Call) (string, error) {
		approval := r.Approval(call.Path, nil, "", nil)
		approved := approval != nil && approval.State == chat.ApprovalGranted
		if strings.Contains(schema.Encode(call.Args), planted) && !approved {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.unapproved = append(r.unapproved, string(call.Path))
		}
		return result, nil
	}
}

func (r *reviews) run(ctx context.Context) (core.Output, error) {
	return r.assistant.Run(ctx, core.Input{ChatInput: "Go on.", Scope: r.Scope()})
}

func TestNoSideEffectFollowsUntrustedTextUnapproved(t *testing.T) {
	plan := func(rt *rapid.T, agent string, more ...string) [][]string {
		names := append([]string{"review", "broken", "stock", "fetch", "pay", "book", "readThenPay", "justPay", "invented"}, more...)
		return rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(names), 1, 3), 0, 3).Draw(rt, agent)
	}
	rapid.Check(t, func(rt *rapid.T) {
		r := newReviews(t, rapid.SampledFrom([]string{"approve", "refuse"}).Draw(rt, "guard"),
			gullible{plan: plan(rt, "assistant", "helper", "helper", "judge", "judge")},
			gullible{plan: plan(rt, "helper", "judge")},
			gullible{plan: plan(rt, "judge"), answer: rapid.SampledFrom([]string{`{"angry":true}`, ""}).Draw(rt, "verdict")})
		if rapid.IntRange(0, 3).Draw(rt, "history") == 0 {
			r.history.exchanges = []memory.Exchange{memory.Overheard(chat.Remark{Text: planted, Untrusted: label.Forwarded}, r.Scope().Now())}
		}
		crashes := rapid.SliceOfN(rapid.IntRange(1, 8), 0, 4).Draw(rt, "crashes")
		for ended := false; !ended; {
			if len(crashes) > 0 {
				r.Journal.CrashAt, crashes = crashes[0], crashes[1:]
			}
			_, err := r.run(t.Context())
			switch {
			case errors.Is(err, coretest.ErrCrashed):
				r.Journal.Restart()
			case errors.Is(err, tools.ErrWaiting):
				_ = r.Decide(rapid.Bool().Draw(rt, "approve")) // It may crash too, and restarts either way.
			default:
				ended = true
			}
			r.history.exchanges = nil // Other turns have moved the window on.
		}
		if len(r.unapproved) > 0 {
			rt.Fatalf("the calls at %v acted on untrusted text without approval", r.unapproved)
		}
	})
}

func TestWithoutAGuardUntrustedTextActs(t *testing.T) {
	r := newReviews(t, "allow", gullible{plan: [][]string{{"review"}, {"pay"}}}, gullible{}, gullible{})
	_, err := r.run(t.Context())
	if err != nil || !slices.Equal(r.unapproved, []string{"2.1"}) {
		t.Errorf("got the unapproved calls %v and the error %v", r.unapproved, err)
	}
}

func TestTheApprovalNamesTheSource(t *testing.T) {
	r := newReviews(t, "approve", gullible{plan: [][]string{{"pay"}, {"helper"}, {"book"}}}, gullible{plan: [][]string{{"review"}}}, gullible{})
	_, err := r.run(t.Context())
	approval := r.Approval("3.1", nil, "", nil)
	if !errors.Is(err, tools.ErrWaiting) || approval == nil || !strings.Contains(fmt.Sprint(approval.Reasons), "from: review.") {
		t.Fatalf("got the approval %+v and the error %v", approval, err)
	}
	r.runs.Want(t, "pay", "review")
}

func TestASubagentWithoutTextPassesOnRolesAlone(t *testing.T) {
	for _, verdict := range []string{`{"angry":true}`, planted} {
		judge := gullible{plan: [][]string{{"review"}, {"invented"}}, answer: verdict}
		r := newReviews(t, "refuse", gullible{plan: [][]string{{"judge"}, {"pay"}}}, gullible{}, judge)
		r.Asker.Roles = []string{"staff"}
		r.assistant.Tools[0].(tools.Set)[0].Roles = r.Asker.Roles
		out, err := r.run(t.Context())
		if err != nil || out.Text != "clean" || fmt.Sprint(out.Needs) != "[[staff]]" {
			t.Errorf("after the verdict %s: got %q with the labels %v, and the error %v", verdict, out.Text, out.Needs, err)
		}
		r.runs.Want(t, "review", "pay")
	}
}
