package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/schema"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/fair"
)

// watchEvery is the least time between two checks of the quota while a command runs.
const watchEvery = 100 * time.Millisecond

// maxArgs is the most bytes in the args of a command. Linux takes 128 KiB in one.
const maxArgs = 100_000

var (
	errKilled  = errors.New("it was killed on request")
	errRemoved = errors.New("its workspace was removed")
)

// job is a command for the sandbox.
type job struct {
	cfg     *config.WorkspaceTool
	root    *os.Root
	command string
	args    []string
	output  *output
	// started is called once the sandbox stands.
	started func()
}

// CheckSandbox tries an entry's sandbox, and returns why commands would be refused, or nil.
func CheckSandbox(ctx context.Context, cfg *config.WorkspaceTool) error {
	dir, err := os.MkdirTemp("", "spool-sandbox-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	_, err = job{cfg: cfg, root: root, command: ":", output: &output{}, started: func() {}}.run(ctx)
	return err
}

type executeArgs struct {
	Command    string
	Args       []string
	Background bool
}

func (e entry) execute(ctx context.Context, f *folder, a executeArgs) (string, error) {
	switch args := strings.Join(a.Args, " "); {
	case strings.ContainsRune(a.Command+args, 0):
		return "", invalid("A command cannot hold a zero byte.")
	case len(args) > maxArgs:
		return "", invalid(fmt.Sprintf("The args are over the limit of %d bytes: put the text in a file.", maxArgs))
	}
	if _, err := measure(f.whole, ".", e.cfg.Workspace.Quota); err != nil {
		return "", classify(".", err)
	}
	p, err := e.start(ctx, f, a)
	switch {
	case err != nil:
		return "", err
	case a.Background:
		return schema.Encode(status{ID: p.id, Running: true}), nil
	}
	<-p.done
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	return schema.Encode(p.report()), nil
}

// start returns once a command runs, or is known not to. One in the background outlives ctx.
func (e entry) start(ctx context.Context, f *folder, a executeArgs) (*process, error) {
	cfg := e.cfg.Workspace
	limit := cfg.Commands.Timeout
	if a.Background {
		ctx, limit = context.WithoutCancel(ctx), cfg.Commands.BackgroundTimeout
	}
	own, err := e.open(f.thread, f.lineage) // The caller's is closed when the call returns.
	if err != nil {
		return nil, classify(".", err)
	}
	p := &process{
		id: strings.ToLower(rand.Text()[:8]), command: a.Command, background: a.Background,
		person: fair.Person(ctx), entry: e.cfg.Name, thread: f.thread, lineage: f.lineage, began: time.Now(), done: make(chan struct{}),
	}
	ctx, p.stop = context.WithCancelCause(ctx)
	if err := e.processes.add(p); err != nil {
		p.stop(nil)
		own.close()
		return nil, err
	}

	started := make(chan error, 1)
	go func() {
		timer := time.AfterFunc(limit, func() { p.stop(fmt.Errorf("it ran for its limit of %v", limit)) })
		var watching sync.WaitGroup
		watching.Go(func() { own.watch(ctx, cfg.Quota, p.stop) })
		code, err := job{cfg: cfg, root: own.Root, command: a.Command, args: a.Args, output: &p.output, started: func() { started <- nil }}.run(ctx)
		p.exitCode, p.stopped = code, context.Cause(ctx)
		if p.stopped == nil {
			p.stopped = own.breach(cfg.Quota)
		}
		timer.Stop()
		p.stop(nil)
		watching.Wait()
		own.close()
		e.processes.end(p, err == nil && a.Background)
		if err != nil {
			started <- tools.Fail("no_sandbox", "The command was refused, as the sandbox does not work: "+err.Error())
		}
	}()
	return p, <-started
}

// watch calls stop if there is a breach before ctx ends. It spends at most a fifth of a core.
func (f *folder) watch(ctx context.Context, q config.Quota, stop func(error)) {
	for wait := watchEvery; ; {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		began := time.Now()
		if err := f.breach(q); err != nil {
			stop(err)
			return
		}
		wait = max(watchEvery, 4*time.Since(began))
	}
}

// breach returns the reason, if there is one, why no command may go on in the folder.
func (f *folder) breach(q config.Quota) error {
	held, heldErr := f.whole.Stat(".")
	named, err := os.Stat(f.whole.Name())
	if err != nil || heldErr == nil && !os.SameFile(held, named) {
		return errRemoved
	}
	if _, err = measure(f.whole, ".", q); err != nil {
		// A change's draft, or a command that swaps a folder for a file, can trip one count.
		f.changing.Lock()
		defer f.changing.Unlock()
		_, err = measure(f.whole, ".", q)
	}
	return classify("the workspace cannot be measured", err)
}

// status describes a command to the model.
type status struct {
	ID       string `json:"id,omitempty"`
	Command  string `json:"command,omitempty"`
	Running  bool   `json:"running,omitempty"`
	Seconds  int    `json:"seconds,omitempty"`
	ExitCode *int   `json:"exit_code,omitempty"`
	// Stopped is why Spool ended the command, or would have.
	Stopped string `json:"stopped,omitempty"`
	Output  string `json:"output,omitempty"`
}

func (p *process) status() (s status) {
	if p.background {
		s.ID, s.Command = p.id, chat.Prefix(p.command, 200)
	}
	s.Running = p.running()
	if s.Running {
		s.Seconds = int(time.Since(p.began).Seconds())
		return s
	}
	if p.exitCode >= 0 {
		s.ExitCode = &p.exitCode
	}
	if p.stopped != nil {
		s.Stopped = p.stopped.Error()
	}
	return s
}

func (p *process) report() status {
	s := p.status()
	s.Output = p.output.String()
	return s
}

type manageArgs struct{ Op, ID string }

func (e entry) manage(ctx context.Context, f *folder, a manageArgs) (string, error) {
	visible := e.processes.visible(e.cfg.Name, f)
	if a.Op == "list" {
		list := make([]status, len(visible))
		for i, p := range visible {
			list[i] = p.status()
		}
		return schema.Encode(list), nil
	}
	i := slices.IndexFunc(visible, func(p *process) bool { return p.id == a.ID })
	if i < 0 {
		return "", tools.Fail("not_found", "No background command here has that id. None outlives a restart.")
	}
	p := visible[i]
	if a.Op == "kill" {
		p.stop(errKilled)
		select {
		case <-p.done:
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
	return schema.Encode(p.report()), nil
}
