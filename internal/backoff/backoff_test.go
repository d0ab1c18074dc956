package backoff

import (
	"math"
	"testing"
	"time"
)

func TestDelaysDoubleUpToTheMaximum(t *testing.T) {
	p := Policy{First: time.Second, Max: 5 * time.Second}
	for try, seconds := range map[int]time.Duration{0: 1, 1: 2, 2: 4, 3: 5, math.MaxInt: 5} {
		if got := p.Delay(try); got != seconds*time.Second {
			t.Errorf("after try %d: got %v, want %v", try, got, seconds*time.Second)
		}
	}
	if got := (Policy{First: time.Minute, Max: time.Second}).Delay(3); got != time.Minute {
		t.Errorf("a first delay beyond the maximum became %v", got)
	}
}

func TestJitterOnlyAdds(t *testing.T) {
	p := Policy{First: time.Second, Max: time.Minute, Jitter: 0.5}
	least, most := time.Hour, time.Duration(0)
	for range 1000 {
		d := p.Delay(1)
		least, most = min(least, d), max(most, d)
	}
	if least < 2*time.Second || most > 3*time.Second || most-least < time.Second/2 {
		t.Errorf("the delays range from %v to %v, want from 2s to 3s", least, most)
	}
}
