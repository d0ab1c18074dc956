package channels

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestLanesRepeatAFailedJobAheadOfItsLaneAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lanes, done := NewLanes(slog.New(slog.DiscardHandler)), make(chan string, 3)
		job := func(name string, failures int) Job {
			return func(context.Context) error {
				failures--
				if failures >= 0 {
					return errors.New("not yet")
				}
				done <- name
				return nil
			}
		}
		lanes.Go(t.Context(), "a", job("a1", 3))
		lanes.Go(t.Context(), "a", job("a2", 0))
		lanes.Go(t.Context(), "b", job("b1", 0))
		lanes.Wait()
		if got := []string{<-done, <-done, <-done}; !slices.Equal(got, []string{"b1", "a1", "a2"}) || len(lanes.queues) > 0 {
			t.Errorf("ran %q, and kept %d lanes", got, len(lanes.queues))
		}
	})
}

func TestLanesAbandonJobsWithTheirContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		lanes := NewLanes(slog.New(slog.DiscardHandler))
		lanes.Go(ctx, "a", func(context.Context) error { return errors.New("never") })
		lanes.Go(ctx, "a", func(context.Context) error { t.Error("a job overtook a failed one"); return nil })
		lanes.Wait()
		if ctx.Err() == nil {
			t.Error("Wait returned while a job was still owed")
		}
	})
}

func TestFullLanesHoldUpTheWire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lanes, gate, fed := NewLanes(slog.New(slog.DiscardHandler)), make(chan struct{}), make(chan struct{})
		var queued, ran atomic.Int32
		go func() {
			defer close(fed)
			for range maxJobs + 5 {
				lanes.Go(t.Context(), "a", func(context.Context) error { <-gate; ran.Add(1); return nil })
				queued.Add(1)
			}
		}()
		synctest.Wait()
		if queued.Load() != maxJobs {
			t.Errorf("%d jobs are held", queued.Load())
		}
		close(gate)
		<-fed
		lanes.Wait()
		if ran.Load() != maxJobs+5 {
			t.Errorf("%d jobs ran", ran.Load())
		}
	})
}
