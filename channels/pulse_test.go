package channels

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestPulseFollowsBeatsAndFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Pulse
		want := func(text string) {
			t.Helper()
			if got := fmt.Sprint(p.Err()); !strings.Contains(got, text) {
				t.Errorf("got %q, want %q", got, text)
			}
		}
		want("not connected")
		p.Beat(time.Minute)
		time.Sleep(time.Minute)
		want("<nil>")
		time.Sleep(time.Second)
		want("silent since 2000-01-01T00:00:00Z")
		p.Fail(errors.New("reset"))
		want("reset")
		p.Beat(time.Minute)
		want("<nil>")
	})
}
