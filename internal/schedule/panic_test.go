package schedule

import (
	"testing"
	"time"
)

func TestAPanicCostsAScheduleOneOccurrence(t *testing.T) {
	run(t, func(r *fixture) {
		r.start("every: 1h")
		r.locked(func() { r.panicsLeft = 1 })
		r.pass(150 * time.Minute)
		r.wantRuns("1 02:00")
	})
}

func TestAReminderThatPanicsIsPutOffAndHoldsUpNoOther(t *testing.T) {
	run(t, func(r *fixture) {
		r.start("")
		r.set(`"in":"30m"`)
		r.call("other", "bob", "bob", `{"action":"set","text":"Later","in":"40m"}`)
		r.locked(func() { r.panicsLeft = 1 })
		r.pass(2 * time.Hour)
		r.wantRuns("1 00:40", "1 01:30")
	})
}
