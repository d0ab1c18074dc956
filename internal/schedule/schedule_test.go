package schedule

import (
	"testing"
	"time"
)

func TestCronRunsInItsZone(t *testing.T) {
	for settings, want := range map[string][]string{
		"cron: '30 7 * * *'":                       {"1 06:30", "2 06:30"},
		"cron: '30 7 * * *', timezone: Asia/Tokyo": {"1 22:30", "2 22:30"},
	} {
		run(t, func(r *fixture) {
			r.start(settings)
			r.pass(48 * time.Hour)
			r.wantRuns(want...)
		})
	}
}

func TestDailyRunsOnceADayAcrossClockChanges(t *testing.T) {
	for _, c := range []struct {
		zone  string
		month time.Month
		day   int
		want  []string
	}{
		{"Europe/Berlin", time.March, 25, []string{"25 01:30", "26 01:30", "27 00:30"}},
		{"Europe/Berlin", time.October, 28, []string{"28 00:30", "29 00:30", "30 01:30"}},
		{"America/New_York", time.April, 1, []string{"1 07:30", "2 07:30", "3 06:30"}},
		{"Australia/Sydney", time.March, 24, []string{"24 15:30", "25 15:30", "26 16:30"}},
	} {
		run(t, func(r *fixture) {
			r.pass(time.Until(time.Date(2000, c.month, c.day, 0, 0, 0, 0, time.UTC)))
			r.start("cron: '30 2 * * *', timezone: " + c.zone)
			r.pass(72 * time.Hour)
			r.wantRuns(c.want...)
		})
	}
}

func TestEveryNeitherDriftsNorRepeatsAcrossRestarts(t *testing.T) {
	run(t, func(r *fixture) {
		for range 9 {
			r.start("every: 1h")
			r.pass(20 * time.Minute)
		}
		r.start("every: 1h")
		r.wantRuns("1 01:00", "1 02:00", "1 03:00")
	})
}

func TestAnOccurrenceIsClaimedOnceThoughItsCursorIsNotSaved(t *testing.T) {
	run(t, func(r *fixture) {
		r.start("every: 1h")
		r.locked(func() { r.failPuts = 3 })
		r.pass(time.Hour)
		r.start("every: 1h")
		r.pass(time.Hour)
		r.wantRuns("1 01:00", "1 02:00")
		r.wantLogged("the disk is full")
	})
}

func TestMissedRuns(t *testing.T) {
	const daily = "timezone: UTC, cron: '0 9 * * *'"
	for name, c := range map[string]struct {
		after string
		down  time.Duration
		want  []string
	}{
		"the latest is made":          {daily, 57*time.Hour + 30*time.Minute, []string{"3 09:30", "4 09:00"}},
		"at the limit it still is":    {daily, 58 * time.Hour, []string{"3 10:00", "4 09:00"}},
		"later it is skipped":         {daily, 59 * time.Hour, []string{"4 09:00"}},
		"unless catch_up allows":      {daily + ", catch_up: 72h", 59 * time.Hour, []string{"3 11:00", "4 09:00"}},
		"or always, without catch_up": {daily + ", catch_up: 0s", 57*time.Hour + 30*time.Minute, []string{"4 09:00"}},
		"new times have missed none":  {"timezone: UTC, cron: '15 9 * * *'", 57*time.Hour + 30*time.Minute, []string{"4 09:15"}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(r *fixture) {
				r.start(daily)
				r.stop()
				r.pass(c.down)
				r.start(c.after)
				r.start(c.after)
				r.pass(24 * time.Hour)
				r.wantRuns(c.want...)
				if c.after == daily {
					r.wantLogged("skipping missed runs")
				}
			})
		})
	}
}

func TestRunsNeverOverlap(t *testing.T) {
	run(t, func(r *fixture) {
		r.unfinished = true
		r.start("every: 1h")
		r.pass(3*time.Hour + 10*time.Minute)
		r.locked(func() { r.unfinished = false })
		r.pass(time.Hour)
		r.wantRuns("1 01:00", "1 04:00")
		r.wantLogged("the last one has not ended")
	})
}
