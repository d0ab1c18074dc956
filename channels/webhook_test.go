package channels

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

func TestAGateAnswers200OnlyForWhatIsStoredInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Gate[time.Duration] // An event is how long it takes to store.
		want := func(what string, storing time.Duration, status int, after time.Duration) {
			t.Helper()
			w, start := httptest.NewRecorder(), time.Now()
			g.Pass(w, storing, start.Add(3*time.Second))
			if w.Code != status || time.Since(start) != after {
				t.Errorf("%s: got %d after %v, want %d after %v", what, w.Code, time.Since(start), status, after)
			}
		}
		want("before it opens", 0, http.StatusServiceUnavailable, 0)
		ctx, cancel := context.WithCancel(t.Context())
		shut := g.Open(ctx, func(storing time.Duration, ack func()) { time.AfterFunc(storing, ack) })
		want("in time", time.Second, http.StatusOK, time.Second)
		want("late", time.Minute, http.StatusServiceUnavailable, 3*time.Second)
		for range maxAdmitted {
			g.Pass(httptest.NewRecorder(), time.Minute, time.Now())
		}
		want("when full", 0, http.StatusServiceUnavailable, 0)
		time.Sleep(2 * time.Minute)
		want("once there is room", 0, http.StatusOK, 0)
		time.AfterFunc(time.Second, cancel)
		want("while stopping", time.Minute, http.StatusServiceUnavailable, time.Second)
		shut()
		want("once it is shut", 0, http.StatusServiceUnavailable, 0)
	})
}
