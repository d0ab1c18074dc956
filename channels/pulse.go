package channels

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

// Pulse is a connection's liveness, measured by what it completes. Its zero
// value is not yet connected. It is safe for concurrent use.
type Pulse struct {
	mu    sync.Mutex
	last  time.Time
	until time.Time
	err   error
}

// Beat records a completed poll or heartbeat. The next is due within the given time.
func (p *Pulse) Beat(within time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last = time.Now()
	p.until, p.err = p.last.Add(within), nil
}

// Fail records why the connection is down.
func (p *Pulse) Fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.err = err
}

// Err returns nil while the connection is alive, and otherwise why it is not.
func (p *Pulse) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.err != nil:
		return p.err
	case p.last.IsZero():
		return errors.New("not connected yet")
	case time.Now().After(p.until):
		return fmt.Errorf("silent since %s", p.last.UTC().Format(time.RFC3339))
	}
	return nil
}
