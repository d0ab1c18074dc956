package postgres

import "sync"

// The things that a node waits for.
const (
	turnsBell = "turns"
	rolesBell = "roles"
	leaseBell = "lease"
	allBells  = ""
)

func postsBell(channel string) string { return "posts:" + channel }

// bells tells those who wait to look at the database again. Its zero value is ready.
type bells struct {
	mu      sync.Mutex
	waiting map[string]chan struct{}
}

// next returns a channel that the next ring closes. Get it before looking, so that none is missed.
func (b *bells) next(name string) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting == nil {
		b.waiting = map[string]chan struct{}{}
	}
	if b.waiting[name] == nil {
		b.waiting[name] = make(chan struct{})
	}
	return b.waiting[name]
}

func (b *bells) ring(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for each, rung := range b.waiting {
		if name == each || name == allBells {
			close(rung)
			delete(b.waiting, each)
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
