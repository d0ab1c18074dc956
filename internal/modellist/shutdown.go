package modellist

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"time"
)

// watchEvery is how often the daemon reads a list for shutdown dates.
const watchEvery = 24 * time.Hour

// Shutdown is the announced end of the model in use.
type Shutdown struct {
	// DaysLeft is zero or less once the model is shut down.
	DaysLeft int
	// Text says when, and names models that could take its place.
	Text string
}

// Shutdown reads the list, and reports a shutdown that is over or at most 60 days away.
// An entry without a name first moves to a better model, if there is one. A server that cannot list reports nothing.
func (e *Entry) Shutdown(ctx context.Context) (Shutdown, bool) {
	release, err := e.queueForFirstPick(ctx)
	if err != nil {
		return Shutdown{}, false
	}
	defer release()
	list, err := Fetch(ctx, e.o.List, e.o.Settings)
	if ctx.Err() != nil {
		return Shutdown{}, false
	}
	if e.picks() {
		e.pick(list, err)
	}
	name, now := e.Name(), time.Now()
	listing, _ := list.find(name)
	switch {
	case isShutDown(listing, now):
		return Shutdown{Text: e.describeGone(name, list)}, true
	case endsSoon(listing, now):
		text := fmt.Sprintf("the model %s will be shut down on %s", name, listing.Shutdown.Format(time.DateOnly))
		days := math.Ceil(listing.Shutdown.Sub(now).Hours() / 24)
		return Shutdown{DaysLeft: int(days), Text: text + e.suggest(name, list)}, true
	}
	return Shutdown{}, false
}

// Watch warns of the model's shutdown, at once and then daily, until ctx ends. It calls no model.
func (e *Entry) Watch(ctx context.Context) {
	if e.o.List == nil {
		return
	}
	// After a reload the warning is repeated, as alerts may now go to another chat.
	e.mu.Lock()
	clear(e.alerted)
	e.mu.Unlock()
	for {
		shutdown, announced := e.Shutdown(ctx)
		switch {
		case !announced:
		case shutdown.DaysLeft <= 0:
			e.alert(ctx, slog.LevelError, "gone:"+e.Name(), shutdown.Text)
		default:
			e.alert(ctx, slog.LevelWarn, fmt.Sprintf("ending:%s:%d", e.Name(), reminderFor(shutdown.DaysLeft)), shutdown.Text)
		}
		select {
		case <-time.After(watchEvery):
		case <-ctx.Done():
			return
		}
		// A model that was missing may be back, as on a local server.
		e.mu.Lock()
		clear(e.missing)
		e.mu.Unlock()
	}
}

// reminderFor returns the latest of the few days before a shutdown on which the operator is told of it.
func reminderFor(daysLeft int) int {
	for _, days := range []int{1, 7, 30} {
		if daysLeft <= days {
			return days
		}
	}
	return 60
}
