package mcp

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// connectWait is the longest that a call waits for a server that is not connected, or is suspected.
	connectWait = 15 * time.Second
	// maxTimeouts is how many calls in a row may time out before a server counts as hung, even if it still lists its tools.
	maxTimeouts = 3
)

var (
	errNotConnected = errors.New("it has not answered yet")
	errSuspected    = errors.New("it has stopped answering, and will be connected anew unless it recovers")
	errOnlyTimeouts = fmt.Errorf("%d calls in a row have timed out", maxTimeouts)
)

// await returns a link that is live and not suspected. Failing one, it has the next attempt made at once, and waits for that.
// It waits for at most half of the call's time, as a call that is sent at the last moment would end as unknown.
func (s *Server) await(ctx context.Context) (*link, error) {
	limit := connectWait
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		l := s.current()
		nudge(l.wanted)
		select {
		case <-l.live:
		case <-l.retired:
		case <-ctx.Done():
		}
		switch {
		case !isClosed(l.live) && isClosed(l.retired):
			return nil, l.failure
		case !isClosed(l.live):
			return nil, errNotConnected
		case isClosed(l.retired):
			continue
		}
		cleared := l.suspicion.Load()
		if cleared == nil {
			return l, nil
		}
		select {
		case <-*cleared:
		case <-l.retired:
		case <-ctx.Done():
			return nil, errSuspected
		}
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// suspect holds new calls back from a link until its server has shown that it answers.
func (l *link) suspect() {
	l.suspicion.CompareAndSwap(nil, new(make(chan struct{})))
	nudge(l.doubted)
}

// countTimeouts notes how a call has ended, and retires a link on which calls only time out.
func (s *Server) countTimeouts(ctx context.Context, l *link, err error) {
	switch {
	case err == nil || ctx.Err() == nil:
		l.timeouts.Store(0)
	case errors.Is(ctx.Err(), context.DeadlineExceeded) && l.timeouts.Add(1) >= maxTimeouts:
		s.retire(l, errOnlyTimeouts)
	}
}

// probe lists the tools, which shows whether the server answers. An error says why the link is of no more use.
func (s *Server) probe(ctx context.Context, l *link) error {
	cleared, busy := l.suspicion.Load(), l.calls.Load() > 0
	err := s.refresh(ctx, l)
	switch {
	case errors.Is(err, errSilent) && (busy || l.calls.Load() > 0):
		// A server that does one thing at a time is silent while it works on a call.
		// If it hangs instead, that call times out, and no new ones keep it busy.
		if cleared != nil {
			nudge(l.doubted)
		}
	case err != nil:
		return fmt.Errorf("list the tools: %w", err)
	case cleared != nil:
		l.suspicion.Store(nil)
		close(*cleared)
	}
	return nil
}
