package agents

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/spool-bot/spool/internal/kind"
)

// lifetime is the [kind.Lifetime] of one config's tools and models.
type lifetime struct {
	services []kind.Service
	// resources is what this config has, and inherited what the config before it had.
	resources, inherited map[string]*resource
}

func newLifetime() *lifetime { return &lifetime{resources: map[string]*resource{}} }

func (l *lifetime) Serve(service kind.Service) { l.services = append(l.services, service) }

func (l *lifetime) Share(key string, create func() (any, kind.Service)) any {
	if r := l.resources[key]; r != nil {
		return r.value
	}
	r := l.inherited[key]
	if r == nil {
		r = &resource{}
		r.value, r.service = create()
	}
	l.resources[key] = r
	if r.service != nil {
		r.users.Add(1)
		l.Serve(r.serve)
	}
	return r.value
}

// resource is something with a state that a reload should not lose, such as a server's session or a model's cool-down.
type resource struct {
	value   any
	service kind.Service
	// users counts the configs that have it. The service runs from the first one's start to the last one's end.
	users   atomic.Int32
	start   sync.Once
	stop    context.CancelFunc
	running sync.WaitGroup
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
