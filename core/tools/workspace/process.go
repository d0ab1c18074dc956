package workspace

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/fair"
)

const (
	// maxRunning and maxRunningInThread cap the commands that run at once.
	maxRunning, maxRunningInThread = 64, 8
	// maxEnded is how many background commands are remembered after their end, over all threads.
	maxEnded = 128
)

// process is one command, with all that it starts.
type process struct {
	id, command string
	background  bool
	// person, entry, thread and lineage say whose it is.
	person  string
	entry   string
	thread  chat.ThreadID
	lineage []string
	began   time.Time
	output  output
	// stop kills it, for a reason that the model is told.
	stop context.CancelCauseFunc

	// done is closed once it has been reaped, and what follows is set.
	done     chan struct{}
	exitCode int
	stopped  error
}

func (p *process) running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// processTable is the commands that run, and the background commands that have lately ended, oldest first.
type processTable struct {
	mu     sync.Mutex
	all    []*process
	closed bool
}

var errClosed = errors.New("Spool is shutting down") //nolint:staticcheck // It is a name.

// add fails if there is no room for another command. Otherwise end must follow.
func (t *processTable) add(p *process) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	running, inThread, own := 0, 0, 0
	for _, other := range t.all {
		if other.running() {
			running++
			if other.thread == p.thread {
				inThread++
			}
			if other.person == p.person {
				own++
			}
		}
	}
	switch {
	case t.closed:
		return tools.Fail("cancelled", errClosed.Error())
	case inThread >= maxRunningInThread:
		return tools.Fail("too_many_processes", "Too many commands run in this conversation: kill one first.")
	case running >= maxRunning:
		return tools.Fail("too_many_processes", "Too many commands run on this server: try again later.")
	case own >= fair.Share(own+maxRunning-running):
		return tools.Fail("too_many_processes", "Too many commands run for this person: kill one first, or try again later.")
	case len(t.all)-running >= maxEnded:
		oldest := slices.IndexFunc(t.all, func(p *process) bool { return !p.running() })
		t.all = slices.Delete(t.all, oldest, oldest+1)
	}
	t.all = append(t.all, p)
	return nil
}

// end marks a command as reaped, and keeps it in the table only if asked to.
func (t *processTable) end(p *process, keep bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	close(p.done)
	t.all = slices.DeleteFunc(t.all, func(other *process) bool { return other == p && !keep })
}

// visible returns the background commands that an agent, or one below it, has started in a thread through an entry.
func (t *processTable) visible(entry string, f *folder) []*process {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.all), func(p *process) bool {
		below := len(p.lineage) >= len(f.lineage) && slices.Equal(p.lineage[:len(f.lineage)], f.lineage)
		return !p.background || p.entry != entry || p.thread != f.thread || !below
	})
}

// forget kills a thread's commands and drops what is known of them.
func (t *processTable) forget(thread chat.ThreadID) {
	t.kill(errRemoved, func(p *process) bool { return p.thread == thread })
}

func (t *processTable) close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.kill(errClosed, func(*process) bool { return true })
}

// kill drops the chosen commands from the table, and returns once they have been reaped.
func (t *processTable) kill(reason error, chosen func(*process) bool) {
	var killed []*process
	t.mu.Lock()
	t.all = slices.DeleteFunc(t.all, func(p *process) bool {
		if !chosen(p) {
			return false
		}
		p.stop(reason)
		killed = append(killed, p)
		return true
	})
	t.mu.Unlock()
	for _, p := range killed {
		<-p.done
	}
}
