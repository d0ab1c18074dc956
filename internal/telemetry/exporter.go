package telemetry

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/backoff"
)

const (
	// maxQueued is the bytes of spans that may wait for the receiver. A turn that finds no room is dropped whole.
	maxQueued = 8 << 20
	// maxBatch is the bytes of spans in one request, unless a single span has more.
	maxBatch = 512 << 10
	// linger is how long a batch that is not full waits for more.
	linger = time.Second
	// maxTries, with waits that double from firstRetry, outlasts the restart of a collector.
	maxTries   = 6
	firstRetry = time.Second
	// maxRetryAfter bounds the wait that a receiver can ask for.
	maxRetryAfter = time.Minute
)

// exporter sends spans in the background. It has a goroutine only while it has spans.
type exporter struct {
	receiver *receiver
	counted  *family
	log      *slog.Logger
	// ctx ends when the rest is given up, and closing when nothing is waited for any longer.
	ctx     context.Context
	abandon context.CancelFunc
	closing chan struct{}
	sender  sync.WaitGroup

	mu      sync.Mutex
	queue   []message
	queued  int // bytes
	sending bool
	closed  bool
	// dropping keeps an outage to one line in the log.
	dropping bool
}

func newExporter(cfg *config.Config, counted *family, log *slog.Logger) *exporter {
	x := &exporter{receiver: newReceiver(cfg.Telemetry), counted: counted, log: log, closing: make(chan struct{})}
	x.ctx, x.abandon = context.WithCancel(context.Background())
	counted.add(0, "exported")
	counted.add(0, "dropped")
	return x
}

// offer queues spans for sending. It drops them rather than wait for room.
func (x *exporter) offer(spans []message) {
	x.mu.Lock()
	defer x.mu.Unlock()
	bytes := size(spans)
	if x.closed || x.queued+bytes > maxQueued {
		x.drop(len(spans), "there is no room for them in the queue")
		return
	}
	x.queue, x.queued = append(x.queue, spans...), x.queued+bytes
	if !x.sending {
		x.sending = true
		x.sender.Go(x.drain)
	}
}

func size(spans []message) (bytes int) {
	for _, s := range spans {
		bytes += len(s)
	}
	return bytes
}

// drop counts spans as lost, and logs the first loss of an outage. The caller holds the lock.
func (x *exporter) drop(spans int, why string) {
	x.counted.add(float64(spans), "dropped")
	if !x.dropping {
		x.log.Warn("dropping spans; this is logged once until an export succeeds", "why", why)
	}
	x.dropping = true
}

func (x *exporter) drain() {
	for more, full := true, false; more; {
		if !full {
			x.wait(linger)
		}
		batch := x.take()
		lost, why := x.send(batch)

		x.mu.Lock()
		if lost > 0 {
			x.drop(lost, why)
		} else {
			x.dropping = false
		}
		x.counted.add(float64(len(batch)-lost), "exported")
		more, full = len(x.queue) > 0, x.queued >= maxBatch
		x.sending = more
		x.mu.Unlock()
	}
}

// take removes at least one span from the queue.
func (x *exporter) take() []message {
	x.mu.Lock()
	defer x.mu.Unlock()
	n, bytes := 1, len(x.queue[0])
	for ; n < len(x.queue) && bytes+len(x.queue[n]) <= maxBatch; n++ {
		bytes += len(x.queue[n])
	}
	batch := x.queue[:n]
	x.queue, x.queued = slices.Clone(x.queue[n:]), x.queued-bytes
	return batch
}

// send returns how many spans of a batch did not arrive, and why.
func (x *exporter) send(batch []message) (lost int, why string) {
	for try := 1; ; try++ {
		last := try == maxTries || x.isClosing()
		r := x.receiver.post(x.ctx, batch)
		if !r.retry || last {
			return r.lost, r.why
		}
		delays := backoff.Policy{First: firstRetry, Max: maxRetryAfter}
		x.wait(max(delays.Delay(try-1), min(r.after, maxRetryAfter)))
	}
}

func (x *exporter) isClosing() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.closed
}

func (x *exporter) wait(d time.Duration) {
	select {
	case <-time.After(d):
	case <-x.closing:
	}
}

// close gives each batch one more try, until ctx ends.
func (x *exporter) close(ctx context.Context) {
	x.mu.Lock()
	if !x.closed {
		x.closed = true
		close(x.closing)
	}
	x.mu.Unlock()
	defer context.AfterFunc(ctx, x.abandon)()
	x.sender.Wait()
	x.abandon()
	x.receiver.client.CloseIdleConnections()
}
