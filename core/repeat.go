package core

import (
	"fmt"

	"github.com/spool-bot/spool/internal/repeat"
)

// maxRepeats is how many replies may repeat a side effect, with no new one between, before the model has to answer.
const maxRepeats = 3

// keepsRepeating reports whether the model has reached maxRepeats, itself or through its sub-agents.
func (r *run) keepsRepeating() bool {
	if r.out.Iterations < maxRepeats {
		return false
	}
	history := repeat.Read(r.in.Scope.Journal)
	repeats := 0
	for reply := r.out.Iterations; reply > 0; reply-- {
		repeated, acted := history.Summary(r.in.Path.Child(reply))
		if acted {
			break
		}
		if repeated {
			repeats++
		}
	}
	return repeats >= maxRepeats
}

// outOfCalls returns the failure of a model that calls tools although it was told to answer.
func (r *run) outOfCalls() error {
	if r.keepsRepeating() {
		return failure{reason: "I kept asking for an action that I had already asked for"}
	}
	return failure{reason: fmt.Sprintf("I reached my limit of %d steps", r.MaxIterations)}
}
