package app

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
)

// service keeps something working, and returns when ctx ends.
type service = func(ctx context.Context)

// part is something with a state that a reload should not lose, such as an MCP server's session or a model's cool-down.
type part struct {
	value   any
	service service
	// users counts the toolboxes that have it. The service runs from the first one's start to the last one's end.
	users   atomic.Int32
	start   sync.Once
	stop    context.CancelFunc
	running sync.WaitGroup
}

// keep returns the T for some settings: the one that this config or the one before has, or else a new one, which may need a service.
func keep[T any](b *toolbox, settings any, create func() (T, service)) T {
	key := fmt.Sprintf("%T %s", *new(T), fingerprint(settings))
	p := b.parts[key]
	if p == nil {
		if p = b.inherited[key]; p == nil {
			p = &part{}
			p.value, p.service = create()
		}
		if b.parts[key] = p; p.service != nil {
			p.users.Add(1)
			b.services = append(b.services, p.serve)
		}
	}
	return p.value.(T)
}

func (p *part) serve(ctx context.Context) {
	p.start.Do(func() {
		own, stop := context.WithCancel(context.WithoutCancel(ctx))
		p.stop = stop
		p.running.Go(func() { p.service(own) })
	})
	if <-ctx.Done(); p.users.Add(-1) == 0 {
		p.stop()
		p.running.Wait()
	}
}
