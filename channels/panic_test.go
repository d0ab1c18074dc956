package channels

import (
	"context"
	"log/slog"
	"testing"
)

func TestLanesDropAJobThatPanics(t *testing.T) {
	lanes := NewLanes(slog.New(slog.DiscardHandler))
	var panicked, followed int
	lanes.Go(t.Context(), "a", func(context.Context) error {
		panicked++
		panic("on purpose")
	})
	lanes.Go(t.Context(), "a", func(context.Context) error {
		followed++
		return nil
	})
	lanes.Wait()
	if panicked != 1 || followed != 1 {
		t.Errorf("the jobs ran %d and %d times, want once each", panicked, followed)
	}
}
