package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/netresearch/go-cron"
)

// Cron is a line of five fields, read in a zone.
type Cron struct {
	spec *cron.SpecSchedule
	zone *time.Location
	// hourly reports that it names every hour, so that it follows the passing of time and not the clock's face.
	hourly bool
}

// ParseCron reads minute, hour, day of month, month and day of week, or a word such as @daily.
func ParseCron(line string, zone *time.Location) (*Cron, error) {
	if strings.Contains(line, "=") || strings.Contains(line, "@every") {
		return nil, errors.New("a cron line has five fields, as in 0 9 * * MON-FRI, and no zone or interval")
	}
	parsed, err := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.DowOrDom | cron.Descriptor).Parse(line)
	spec, ok := parsed.(*cron.SpecSchedule)
	if err != nil || !ok {
		return nil, fmt.Errorf("not a cron line such as 0 9 * * MON-FRI: %w", cmp.Or(err, errors.ErrUnsupported))
	}
	const allHours = 1<<24 - 1
	c := &Cron{spec: spec, zone: zone, hourly: spec.Hour&allHours == allHours}
	spec.Location = time.UTC
	if c.hourly {
		spec.Location = zone
	}
	if c.Next(time.Now()).IsZero() {
		return nil, errors.New("that cron line names no date that exists")
	}
	return c, nil
}

// Next returns the first occurrence after a time, or the zero time. When clocks
// go forward, a time that is skipped comes that much later; when they go back,
// a time that comes twice counts the first time.
func (c *Cron) Next(after time.Time) time.Time {
	if c.hourly {
		return c.spec.Next(after)
	}
	// Starting early finds a skipped time that has been moved past after.
	var next time.Time
	for wall := c.spec.Next(face(after.In(c.zone)).Add(-2 * time.Hour)); !wall.IsZero(); wall = c.spec.Next(wall) {
		t, moved := c.instant(wall)
		if t.After(after) && (next.IsZero() || t.Before(next)) {
			next = t
		}
		// A time that was moved may have passed the one that follows it.
		if !next.IsZero() && !moved {
			break
		}
	}
	return next
}

// instant returns when the zone's clocks first show a time or, if they skip it, when they would have.
func (c *Cron) instant(wall time.Time) (t time.Time, moved bool) {
	byOffsetAt := func(near time.Time) time.Time {
		_, offset := near.In(c.zone).Zone()
		return wall.Add(-time.Duration(offset) * time.Second).In(c.zone)
	}
	old, current := byOffsetAt(wall.Add(-24*time.Hour)), byOffsetAt(wall.Add(24*time.Hour))
	if !face(old).Equal(wall) && face(current).Equal(wall) {
		return current, false
	}
	return old, !face(old).Equal(wall)
}

// face returns what a clock shows at t, as a time in UTC.
func face(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}
