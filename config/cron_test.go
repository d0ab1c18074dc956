package config

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func cronIn(t *testing.T, line, name string) (*Cron, *time.Location) {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	c, err := ParseCron(line, zone)
	if err != nil {
		t.Fatal(err)
	}
	return c, zone
}

func TestCronOccurrences(t *testing.T) {
	for _, c := range []struct{ zone, line, after, want string }{
		{"Asia/Tokyo", "30 7 * * *", "2026-01-01T00:00:00Z", "01-02 07:30+0900, 01-03 07:30+0900"},
		{"Asia/Kathmandu", "@hourly", "2026-01-01T00:00:00Z", "01-01 06:00+0545, 01-01 07:00+0545"},
		{"UTC", "0 9 * * MON-FRI", "2026-01-02T09:00:00Z", "01-05 09:00+0000"},
		{"UTC", "0 9 * * 7", "2026-01-01T00:00:00Z", "01-04 09:00+0000"},
		{"UTC", "0 9 6 * SUN", "2026-01-01T00:00:00Z", "01-04 09:00+0000, 01-06 09:00+0000, 01-11 09:00+0000"},
		{"UTC", "0 0 29 2 *", "2026-01-01T00:00:00Z", "02-29 00:00+0000"},

		// Clocks go forward.
		{"Europe/Berlin", "30 2 * * *", "2026-03-28T12:00:00Z", "03-29 03:30+0200, 03-30 02:30+0200"},
		{"Europe/Berlin", "30 2 * * *", "2026-03-29T03:10:00+02:00", "03-29 03:30+0200"},
		{"Europe/Berlin", "30 2,3 * * *", "2026-03-28T12:00:00Z", "03-29 03:30+0200, 03-30 02:30+0200"},
		{"America/New_York", "30 2 * * *", "2026-03-07T12:00:00Z", "03-08 03:30-0400, 03-09 02:30-0400"},
		{"America/Santiago", "@daily", "2026-09-05T12:00:00Z", "09-06 01:00-0300, 09-07 00:00-0300"},
		{"Australia/Lord_Howe", "10,35 2 * * *", "2026-10-03T12:00:00Z", "10-04 02:35+1100, 10-04 02:40+1100, 10-05 02:10+1100"},

		// Clocks go back.
		{"Europe/Berlin", "30 2 * * *", "2026-10-24T12:00:00Z", "10-25 02:30+0200, 10-26 02:30+0100"},
		{"Europe/Berlin", "30 2 * * *", "2026-10-25T02:10:00+01:00", "10-26 02:30+0100"},
		{"America/New_York", "30 1 * * *", "2026-10-31T12:00:00Z", "11-01 01:30-0400, 11-02 01:30-0500"},
		{"America/Santiago", "30 23 * * SAT", "2026-04-04T12:00:00Z", "04-04 23:30-0300, 04-11 23:30-0400"},
		{"Australia/Lord_Howe", "45 1 * * *", "2026-04-04T12:00:00Z", "04-05 01:45+1100, 04-06 01:45+1030"},
	} {
		cron, zone := cronIn(t, c.line, c.zone)
		at, _ := time.Parse(time.RFC3339, c.after)
		var got []string
		for range strings.Count(c.want, ",") + 1 {
			at = cron.Next(at)
			got = append(got, at.In(zone).Format("01-02 15:04-0700"))
		}
		equal(t, c.line+" in "+c.zone, strings.Join(got, ", "), c.want)
	}
}

func TestCronForEveryHourFollowsThePassingOfTime(t *testing.T) {
	lines := map[string]func(time.Time) bool{
		"30 * * * *":   func(t time.Time) bool { return t.Minute() == 30 },
		"*/20 * * * *": func(t time.Time) bool { return t.Minute()%20 == 0 },
		"0 * * * SUN":  func(t time.Time) bool { return t.Minute() == 0 && t.Weekday() == time.Sunday },
		"0 * * * MON":  func(t time.Time) bool { return t.Minute() == 0 && t.Weekday() == time.Monday },
	}
	for _, name := range []string{"Europe/Berlin", "America/New_York", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Pacific/Chatham"} {
		for line, matches := range lines {
			cron, zone := cronIn(t, line, name)
			change := time.Date(2026, 1, 1, 0, 0, 0, 0, zone)
			for range 2 {
				_, change = change.ZoneBounds()
				from, to := change.Add(-50*time.Hour), change.Add(50*time.Hour)
				var got, want []time.Time
				for at := from.Add(time.Minute); at.Before(to); at = at.Add(time.Minute) {
					if matches(at) {
						want = append(want, at)
					}
				}
				for at := cron.Next(from); at.Before(to) && len(got) <= len(want); at = cron.Next(at) {
					got = append(got, at)
				}
				if !slices.EqualFunc(got, want, time.Time.Equal) {
					t.Errorf("%s in %s around %v: %d runs, want %d", line, name, change, len(got), len(want))
				}
			}
		}
	}
}

func FuzzCron(f *testing.F) {
	for _, line := range []string{"", " ", "@", "@daily", "@triggered", "* * * * * *", "*/0 * * * *", "5-1 * * * *", "0 0 L * *", "H * * * *", "0 0 ? * FRI-MON"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		now := time.Now()
		if c, err := ParseCron(line, time.UTC); err == nil && !c.Next(now).After(now) {
			t.Errorf("%q is accepted, and its next run is %v", line, c.Next(now))
		}
	})
}
