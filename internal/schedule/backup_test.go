package schedule

import (
	"testing"
	"time"
)

func TestSkipPassesOverWhatFellDueAndKeepsTheRest(t *testing.T) {
	run(t, func(r *fixture) {
		r.start("every: 1h")
		for _, when := range []string{`"in":"30m"`, `"in":"110m"`, `"cron":"15 * * * *"`} {
			r.call(when, "ann", "ann", `{"action":"set","text":"Stretch",`+when+`}`)
		}
		r.stop()
		r.pass(90 * time.Minute)
		if err := Skip(r.Context(), r.Store, time.Now()); err != nil {
			r.Fatal(err)
		}
		r.start("every: 1h")
		r.pass(time.Hour)
		r.wantRuns("1 01:50", "1 02:00", "1 02:15")
	})
}
