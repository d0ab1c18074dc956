package store

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/internal/repeat"
)

// unfinishedSubAgents returns the calls of the sub-agents that failed and whose failure nothing has acted on,
// with the failed calls that led to them. Without those records, each goes on from its own steps.
func (t *Trace) unfinishedSubAgents() (paths []journal.Path) {
	for _, step := range t.Steps {
		if safeToRepeat(step.Call) && FailureOf(step.Call).Code == "subagent_failed" {
			paths = append(paths, t.failedCallsTo(step.Path)...)
		}
	}
	return paths
}

// failedCallsTo returns a failed call and those above it. It returns none if the turn has moved on from one of them.
func (t *Trace) failedCallsTo(path journal.Path) (paths []journal.Path) {
	for ; path != ""; path = repeat.Parent(path) {
		call := t.step(path).Call
		if call != nil && !safeToRepeat(call) || t.movedOnFrom(path) {
			return nil
		}
		if call != nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// movedOnFrom reports whether the agent or the workflow that took a step has since taken another.
func (t *Trace) movedOnFrom(path journal.Path) bool {
	parent := repeat.Parent(path)
	if t.step(parent).Reply != nil {
		return false // The calls of one reply do not see each other's results.
	}
	return slices.ContainsFunc(t.Steps, func(other journal.Step) bool {
		taken := other.Reply != nil || other.Call != nil || other.Wait != nil && other.Wait.Kind != journal.WaitForModel
		return taken && numberUnder(parent, other.Path) > numberUnder(parent, path)
	})
}

// numberUnder returns the number of the step directly under parent at which a path lies.
// It is zero for a path elsewhere, and for a named step, as those come before the numbered ones.
func numberUnder(parent, path journal.Path) int {
	rest, under := strings.CutPrefix(string(path), string(parent.Named("")))
	if !under {
		return 0
	}
	name, _, _ := strings.Cut(rest, ".")
	number, _ := strconv.Atoi(name)
	return number
}
