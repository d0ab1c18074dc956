package slack

import "time"

// SetSilence shortens the watchdog's patience. Call it before Listen.
func (c *Client) SetSilence(d time.Duration) { c.silence = d }
