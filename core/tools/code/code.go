// Package code runs a config's JavaScript in QuickJS, each call in a process of its own.
//
// The engine keeps its memory and stack limits, but some of its built-in loops
// cannot be interrupted, and it is translated C. So the time limit is a kill,
// and a crash costs one call. The child is the running binary, whose main must start with [Enter].
package code

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/schema"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/fair"
)

// Runner runs code tools. All those of a config share one, which caps their children together.
type Runner struct {
	log   *slog.Logger
	slots *fair.Semaphore
}

// NewRunner returns a runner with a child at once for each core, but at least 4 and at most 16.
// One person's calls leave some of those to the others.
func NewRunner(log *slog.Logger) *Runner {
	children := int64(min(max(runtime.GOMAXPROCS(0), 4), 16))
	return &Runner{log, fair.NewSemaphore(children, fair.Share(children))}
}

// input is what a program is given.
type input struct {
	Args map[string]any `json:"args"`
	User struct {
		ID    string   `json:"id"`
		Name  string   `json:"name"`
		Email string   `json:"email"`
		Roles []string `json:"roles"`
	} `json:"user"`
	Thread struct {
		ID      string `json:"id"`
		Channel string `json:"channel"`
		Chat    string `json:"chat"`
		Turn    string `json:"turn"`
	} `json:"thread"`
}

// Tool returns the tool of an entry of the type code.
func (r *Runner) Tool(cfg *config.Tool) *tools.Tool {
	t := tools.Configured(cfg, func(ctx context.Context, call tools.Call) (tools.Result, error) {
		vars, in := call.Vars(), input{Args: call.Args}
		in.User.ID, in.User.Name, in.User.Email, in.User.Roles = vars.User.ID, vars.User.Name, vars.User.Email, append([]string{}, vars.User.Roles...)
		in.Thread.ID, in.Thread.Channel, in.Thread.Chat, in.Thread.Turn = vars.Thread.ID, vars.Thread.Channel, vars.Thread.Chat, vars.Thread.Turn
		out, err := r.run(ctx, cfg, request{Input: schema.Encode(in), Zone: call.Config.Timezone.String()})
		if out.Console != "" {
			r.log.Info("console", "tool", cfg.Name, "turn", call.Turn, "text", out.Console)
		}
		if err == nil && out.Code != "" {
			// The model has no use for the host's folders.
			err = tools.Fail(out.Code, out.describe(cfg.Code.Program, filepath.Base))
		}
		return tools.Result{Text: out.Result}, err
	})
	t.Timeout = 0 // The runner keeps it, so that waiting for a slot does not count.
	return t
}

// Check has the engine parse a tool without running it. That finds what loading the config cannot: a malformed regular expression.
func (r *Runner) Check(ctx context.Context, cfg *config.Tool) error {
	out, err := r.run(ctx, cfg, request{ParseOnly: true})
	if err == nil && out.Code != "" {
		err = tools.Fail(out.Code, out.describe(cfg.Code.Program, filepath.Clean))
	}
	return err
}

// describe words an error, after the place of the innermost frame that is the author's.
func (out reply) describe(p config.Program, name func(string) string) string {
	for _, line := range out.Lines {
		if where := p.Where(line); where != "" {
			return name(where) + ": " + out.Message
		}
	}
	return out.Message
}

// timeoutError is the error of a program that was killed at its time limit.
type timeoutError time.Duration

func (d timeoutError) Error() string { return fmt.Sprintf("no result within %v", time.Duration(d)) }
func (timeoutError) Code() string    { return "timeout" }
func (timeoutError) Temporary() bool { return true }
func (timeoutError) Uncertain() bool { return false }

// run returns once the child has been reaped.
func (r *Runner) run(ctx context.Context, cfg *config.Tool, req request) (out reply, err error) {
	release, err := r.slots.Acquire(ctx, 1)
	if err != nil {
		return out, context.Cause(ctx)
	}
	defer release()
	ctx, cancel := context.WithTimeoutCause(ctx, cfg.Timeout, timeoutError(cfg.Timeout))
	defer cancel()

	req.Script, req.Memory = cfg.Code.Program.Script, cfg.Code.MemoryMB<<20
	out, err = sandbox.Run(ctx, req)
	if err == nil {
		return out, nil
	} else if ctx.Err() != nil {
		return reply{}, context.Cause(ctx)
	}
	var stderr string
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		stderr = string(exit.Stderr)
	}
	r.log.Warn("a code tool's process has failed", "tool", cfg.Name, "err", err, "stderr", stderr)
	return reply{}, tools.Fail("crashed", "The JavaScript engine ended without a result.")
}
