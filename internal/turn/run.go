package turn

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spool-bot/spool/core"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/store"
)

// run is one claim on a turn, from where its journal stands to its end or its next wait.
type run struct {
	*Runner
	*Setup
	claim store.Claim
	scope *tools.Scope
	// life ends when the process gives its turns up. Commits heed it alone, so that a stopped turn is still recorded.
	life  context.Context
	clock *clock

	committing sync.Mutex // held during a commit, so that they land in order
	lost       error      // why a commit was given up; guarded by committing

	mu      sync.Mutex
	steps   map[journal.Path]journal.Step
	next    store.Progress // what the next commit holds
	usage   model.Usage    // of the whole turn
	awaited []chat.Approval
}

func newRun(life context.Context, r *Runner, setup *Setup, claim store.Claim) *run {
	u := &run{Runner: r, Setup: setup, claim: claim, life: life, usage: claim.Usage, steps: map[journal.Path]journal.Step{}}
	for _, step := range claim.Steps {
		u.steps[step.Path] = step
	}
	u.scope = &tools.Scope{
		Turn: claim.ID, Address: claim.Address, Config: u.Config, Journal: u, Approver: u, Meter: u, Results: u,
		Asker: chat.Asker{Sender: claim.Sender, Roles: u.Config.Roles.Of(claim.Sender.Keys())},
		Agent: claim.Agent, Scheduled: claim.Schedule != "", Unattended: claim.Unattended() || claim.Sender.Program, Progress: Unseen{},
	}
	u.scope.Files = tools.NewShelf(r.Files, &r.decoder, u.scope)
	if claim.Unattended() {
		u.scope.Asker.Roles = u.scheduleRoles()
	}
	return u
}

func (u *run) log(level slog.Level, msg string, args ...any) {
	if u.Log.Enabled(u.life, level) {
		u.Log.Log(u.life, level, msg, append([]any{"turn", u.claim.ID, "thread", u.claim.Address.ThreadID()}, args...)...)
	}
}

// slot returns the post that ends this run, without content.
func (u *run) slot() chat.Post {
	return chat.Post{ID: u.claim.PostID(), To: u.claim.Address, Turn: u.claim.ID}
}

func (u *run) play(ctx context.Context, interrupt context.CancelCauseFunc) {
	limit := u.timeout()
	u.clock = startClock(u.claim.Worked, limit, func() { interrupt(failure(fmt.Sprintf("it took longer than %v", limit))) })
	defer u.clock.stop()
	// A job is not waited for, and a scheduled run may turn out to have nothing to say.
	if u.claim.Job == "" && !u.scope.Scheduled {
		u.scope.Progress = u.Show(u.life, u.slot())
	}

	out, err := u.persevere(ctx)
	if err != nil && ctx.Err() != nil && !errors.Is(err, tools.ErrWaiting) {
		err = context.Cause(ctx)
	}
	post := u.slot()
	post.Loading = u.scope.Progress.Stop() || u.claim.Inherited
	switch {
	case errors.Is(err, tools.ErrWaiting):
		err = u.suspend(post)
	case err != nil && u.life.Err() != nil:
		// Only what it has cost so far is recorded. The next start takes it up.
		err = u.commit(u.Queue.Record)
	case u.claim.Job != "":
		err = u.finishJob(post, err)
	default:
		err = u.finish(post, out, err)
	}
	if err != nil {
		u.log(slog.LevelWarn, "turn left unfinished", "err", err)
	}
}

// timeout returns the cap on the turn's working time, or zero if its agent is gone.
func (u *run) timeout() time.Duration {
	if job := u.Config.Agents[u.claim.Job]; job != nil {
		return job.Timeout * time.Duration(job.Retry.Tries)
	} else if cfg := u.Config.Agents[u.claim.Agent]; cfg != nil {
		return cfg.Timeout
	}
	return 0
}

// persevere answers, and waits out a store that cannot be read. That counts
// against the deadline, so that a damaged record ends in a notice too.
func (u *run) persevere(ctx context.Context) (core.Output, error) {
	for first := true; ; first = false {
		out, err := u.answer(ctx)
		if !errors.Is(err, memory.ErrStore) || ctx.Err() != nil {
			return out, err
		}
		if first {
			u.log(slog.LevelError, "the turn waits for the store", "err", err)
		}
		if !pause(ctx) {
			return out, err
		}
	}
}

// answer runs the agent, if today's config still lets this turn run.
func (u *run) answer(ctx context.Context) (core.Output, error) {
	cfg, agent := u.Config.Agents[u.claim.Agent], u.Agents[u.claim.Agent]
	switch {
	case agent == nil:
		return core.Output{}, failure("the agent that was asked no longer exists")
	case !u.claim.Unattended() && !u.Admits(u.claim.Sender):
		return core.Output{}, failure("you are no longer on my list")
	case !u.scope.Asker.May(cfg.Roles):
		return core.Output{}, failure("you no longer have a role that this assistant requires")
	case u.claim.AloneAt > 0 && u.claim.Crashes > u.claim.AloneAt:
		return core.Output{}, failure("I crashed each time that I worked on it")
	case u.claim.Crashes >= suspectAfter:
		u.log(slog.LevelWarn, "running a turn alone, as it was running at several crashes", "crashes", u.claim.Crashes)
		u.claim.AloneAt = u.claim.Crashes
		if err := u.commit(u.Queue.Record); err != nil {
			return core.Output{}, err
		}
	}
	if u.claim.Job != "" {
		return u.work(ctx)
	}
	text, images, err := u.receive(ctx, u.claim.Request)
	if err != nil {
		return core.Output{}, err
	}
	in := core.Input{ChatInput: text, Images: images, ThreadID: u.claim.Address.ThreadID(), Scope: u.scope, Context: u.pending()}
	if u.scope.Scheduled {
		in.Context = strings.TrimSpace(in.Context + "\n" + u.scheduleNote())
	}
	if cfg.OnBusy == "steer" && u.claim.Written() {
		in.Steer = u.steer
	}
	out, err := agent.Run(ctx, in)
	if len(out.Messages) > 0 {
		out.Messages[0].Needs = u.claim.Needs
	}
	return out, err
}

// steer takes the asker's own queued messages. Anyone else's would run with the asker's rights.
func (u *run) steer(ctx context.Context) (texts []string, images []model.Image, err error) {
	queued, err := u.Queue.Queued(ctx, u.claim)
	if err != nil {
		return nil, nil, unreadable(err)
	}
	var joined []chat.TurnID
	for _, r := range queued {
		if r.Sender.Key() == u.claim.Sender.Key() && r.Agent == u.claim.Agent && r.Written() {
			text, pictures, err := u.receive(ctx, r)
			if err != nil {
				return nil, nil, err
			}
			texts, images, joined = append(texts, text), append(images, pictures...), append(joined, r.ID)
		}
	}
	// Not before now, as the commits that stage files must not end a message that no step holds yet.
	u.mu.Lock()
	defer u.mu.Unlock()
	u.next.Joined = append(u.next.Joined, joined...)
	return texts, images, nil
}

// pending tells the model what other turns of the thread are waiting for.
func (u *run) pending() string {
	if len(u.claim.Elsewhere) == 0 {
		return ""
	}
	const maxArgs = 1000
	lines := []string{"[These calls from earlier requests are waiting for approval. They have not run, and will once approved, so do not make them again:"}
	for _, a := range u.claim.Elsewhere {
		line := "- " + a.Tool + ", for " + a.Asker.Label()
		// Others know the arguments only where the card is shown to them.
		if a.Asker.Key() == u.claim.Sender.Key() || a.To.ThreadID() == u.claim.Address.ThreadID() {
			line += ": " + chat.Prefix(a.Args, maxArgs)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n") + "]"
}

// failure is an error whose text may be shown in a chat.
type failure string

func (f failure) Error() string  { return string(f) }
func (f failure) Reason() string { return string(f) }

// names lists tools in Markdown.
func names(tools []string) string {
	tools = slices.Clone(tools)
	for i, tool := range tools {
		tools[i] = chat.Literal(tool)
	}
	return strings.Join(tools, ", ")
}
