package agents

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/spool-bot/spool/internal/fingerprint"
)

// Service keeps something working, and returns when ctx ends.
type Service = func(ctx context.Context)

// resource is something with a state that a reload should not lose, such as a server's session or a model's cool-down.
type resource struct {
	value   any
	service Service
	// users counts the builders that have it. The service runs from the first one's start to the last one's end.
	users   atomic.Int32
	start   sync.Once
	stop    context.CancelFunc
	running sync.WaitGroup
}

// shared returns the T for some settings: the one that this config or the one before has, or else a new one, which may need a service.
func shared[T any](b *Builder, settings any, create func() (T, Service)) T {
	key := fmt.Sprintf("%T %s", *new(T), fingerprint.Of(settings))
	if r := b.resources[key]; r != nil {
		return r.value.(T)
	}
	r := b.inherited[key]
	if r == nil {
		r = &resource{}
		r.value, r.service = create()
	}
	b.resources[key] = r
	if r.service != nil {
		r.users.Add(1)
		b.Services = append(b.Services, r.serve)
	}
	return r.value.(T)
}

func (r *resource) serve(ctx context.Context) {
	r.start.Do(func() {
		own, stop := context.WithCancel(context.WithoutCancel(ctx))
		r.stop = stop
		r.running.Go(func() { r.service(own) })
	})
	<-ctx.Done()
	if r.users.Add(-1) == 0 {
		r.stop()
		r.running.Wait()
	}
}
