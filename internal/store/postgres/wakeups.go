package postgres

import "sync"

// The events that a node waits for.
const (
	turnsEvent = "turns"
	rolesEvent = "roles"
	leaseEvent = "lease"
	allEvents  = ""
)

func postsEvent(channel string) string { return "posts:" + channel }

// wakeups tells those who wait to look at the database again. Its zero value is ready.
type wakeups struct {
	mu      sync.Mutex
	waiting map[string]chan struct{}
}

// next returns a channel that the next notify closes. Get it before looking, so that none is missed.
func (w *wakeups) next(name string) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting == nil {
		w.waiting = map[string]chan struct{}{}
	}
	if w.waiting[name] == nil {
		w.waiting[name] = make(chan struct{})
	}
	return w.waiting[name]
}

func (w *wakeups) notify(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for each, woken := range w.waiting {
		if name == each || name == allEvents {
			close(woken)
			delete(w.waiting, each)
		}
	}
}

// signal fills a channel that holds one value, unless it is full.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
