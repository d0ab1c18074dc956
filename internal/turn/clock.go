package turn

import (
	"sync"
	"time"
)

// clock measures a turn's working time, across its runs.
type clock struct {
	limit time.Duration
	timer *time.Timer // nil without a limit

	mu     sync.Mutex
	before time.Duration
	since  time.Time
}

// startClock goes on from the time worked so far, and calls expired at the limit, unless that is zero.
func startClock(worked, limit time.Duration, expired func()) *clock {
	c := &clock{limit: limit, before: worked, since: time.Now()}
	if limit > 0 {
		c.timer = time.AfterFunc(limit-worked, expired)
	}
	return c
}

func (c *clock) worked() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.before + time.Since(c.since)
}

// pause stops the clock until the returned function is called.
func (c *clock) pause() (resume func()) {
	worked := c.worked()
	c.stop()
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.before, c.since = worked, time.Now()
		if c.timer != nil {
			c.timer.Reset(c.limit - worked)
		}
	}
}

func (c *clock) stop() {
	if c.timer != nil {
		c.timer.Stop()
	}
}
