package tools

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/internal/label"
	"github.com/spool-bot/spool/internal/panics"
	"github.com/spool-bot/spool/internal/repeat"
)

// mustNotRepeat reports whether the tool is a side effect that a model may not make twice by accident.
// An idempotent one is too, because a new call has a new idempotency key.
func (t *Tool) mustNotRepeat() bool { return t.Effect.changes() && !t.Repeatable }

// isActingWorkflow reports whether the tool makes calls of its own, some of which may be side effects.
func (t *Tool) isActingWorkflow() bool { return t.Effect == Nested && t.Alone }

// callsUnderWay lets a call wait for an equal one that a sub-agent beside it has begun. A turn has one.
type callsUnderWay struct {
	// mu is held from reading the journal until a mark is noted, so that of two equal calls one comes first.
	mu sync.Mutex
	// halted holds the errors with which calls have ended this run of the turn.
	halted map[journal.Path]error
	// returned is closed when the next call returns.
	returned chan struct{}
}

// enter forgets how a call, and those under it, ended an earlier run.
func (c *callsUnderWay) enter(path journal.Path) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.halted, func(other journal.Path, _ error) bool { return other == path || repeat.Under(other, path) })
}

// leave wakes those that wait for a call.
func (c *callsUnderWay) leave(path journal.Path, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if Halts(err) {
		if c.halted == nil {
			c.halted = map[journal.Path]error{}
		}
		c.halted[path] = err
	}
	if c.returned != nil {
		close(c.returned)
		c.returned = nil
	}
}

// await returns when any call has returned. If the one at the path cannot end in this run,
// as when it waits for approval, await returns its error at once. The caller holds mu.
func (c *callsUnderWay) await(ctx context.Context, path journal.Path) error {
	for ; path != ""; path = repeat.Parent(path) {
		if c.halted[path] != nil {
			return c.halted[path]
		}
	}
	if c.returned == nil {
		c.returned = make(chan struct{})
	}
	returned := c.returned
	c.mu.Unlock()
	defer c.mu.Lock()
	select {
	case <-returned:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Scope) callsUnderWay() *callsUnderWay { return &cmp.Or(s.root, s).underWay }

// runOnce runs the call, unless a model has asked for it and it would repeat a side effect of the turn.
func (v *invocation) runOnce(ctx context.Context, byModel bool) (err error) {
	calls := v.callsUnderWay()
	calls.enter(v.Path)
	defer func() { calls.leave(v.Path, err) }()
	err = panics.Catch(ctx, panics.Turn, func() error { return v.runUnlessRepeat(ctx, byModel) })
	if panics.Is(err) && !Halts(err) {
		// This panic was outside the tool, so the journal may lack the call's result.
		return Halt(err)
	}
	return err
}

func (v *invocation) runUnlessRepeat(ctx context.Context, byModel bool) error {
	_, started := v.Journal.Step(v.Path)
	if started || ctx.Err() != nil || v.tool == nil || v.tool.Effect == ReadOnly {
		return v.run(ctx)
	}
	// Preparing changes an invocation, and run does it again.
	prepared := *v
	if prepared.prepare() != nil || !prepared.tool.Effect.changes() && !prepared.tool.isActingWorkflow() {
		return v.run(ctx)
	}
	original, err := prepared.mark(ctx, byModel && !v.begun())
	if err != nil {
		return err
	}
	if original == nil {
		return v.run(ctx)
	}
	prepared.began = time.Now()
	return prepared.finish(ctx, prepared.repeated(*original))
}

// mark gives a prepared call its place among the turn's side effects. If it may be a repeat, and is one, mark returns the original.
func (v *invocation) mark(ctx context.Context, mayBeRepeat bool) (*repeat.Original, error) {
	var identity string
	if v.tool.mustNotRepeat() || v.tool.isActingWorkflow() && !v.tool.Repeatable {
		identity = repeat.Identity(v.tool.Name, v.asked.Args)
	}
	calls := v.callsUnderWay()
	calls.mu.Lock()
	defer calls.mu.Unlock()
	for {
		history := repeat.Read(v.Journal)
		var original repeat.Original
		var found bool
		if mayBeRepeat && identity != "" {
			original, found = history.Original(v.Path, identity)
		}
		if original.Pending {
			if err := calls.await(ctx, original.Path); err != nil {
				return nil, err
			}
			continue
		}
		mark, isNew := history.Mark(v.Path, identity)
		if isNew {
			v.Journal.Note(mark)
		}
		if !found {
			return nil, nil
		}
		return &original, nil
	}
}

// repeatNote comes before the recorded result that a repeat is given.
const repeatNote = "[This is a repeat: the same call was already made in this turn, so it did not run again. " +
	"Do not make it again. The result of the first call follows.]\n"

// repeated records a repeat. It has the result and the labels of its original, but not the files that were sent.
func (v *invocation) repeated(original repeat.Original) journal.Call {
	call := v.record(journal.Repeated, "")
	call.Effect, call.RepeatOf = false, original.Path
	call.Failure = &journal.Failure{Code: string(journal.Repeated)}
	// The original has no result if its sub-agent ran out of time.
	result := Interrupted()
	if original.Record != nil {
		call.Images = original.Record.Images
		call.Needs = label.Join(call.Needs, original.Record.Needs)
	}
	if original.Record != nil && original.Record.Outcome != journal.Intended {
		result = original.Record.Result
	}
	call.Result = repeatNote + result
	return call
}

// repeatsSuccess reports whether a call is the repeat of one that was done.
func repeatsSuccess(log journal.Journal, call *journal.Call) bool {
	if call == nil || call.Outcome != journal.Repeated {
		return false
	}
	original, _ := log.Step(call.RepeatOf)
	return original.Call != nil && original.Call.Outcome == journal.Done
}
