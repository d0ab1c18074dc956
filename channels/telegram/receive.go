package telegram

import (
	"context"
	"sync"

	"github.com/spool-bot/spool/channels"
)

// Handler takes one update. After an error it is given the same update again,
// ahead of the chat's later ones. Different chats are handled side by side.
type Handler func(ctx context.Context, u *Update) error

// receiver is the way of updates to a handler, however they arrived. It lasts for one call of Listen.
type receiver struct {
	*Client
	handle Handler
	lanes  *channels.Lanes
	// shelved wakes the watcher of albums.
	shelved chan struct{}
	watcher sync.WaitGroup
}

// newReceiver returns a receiver that works until ctx ends. Its methods are given the same ctx.
func newReceiver(ctx context.Context, c *Client, handle Handler) *receiver {
	r := &receiver{Client: c, handle: handle, lanes: channels.NewLanes(c.log), shelved: make(chan struct{}, 1)}
	r.watcher.Go(func() { r.watchAlbums(ctx) })
	return r
}

// wait returns, after the end of ctx, once no handler is running. It must not overlap a call of queue.
func (r *receiver) wait() {
	r.watcher.Wait()
	r.lanes.Wait()
}

// queue puts an update in its chat's lane. The channel is closed once Telegram may forget the update.
func (r *receiver) queue(ctx context.Context, u *Update) <-chan struct{} {
	return r.inLane(ctx, formatID(u.Chat.ID), func(ctx context.Context) error { return r.take(ctx, u) })
}

// inLane queues a job, and returns a channel that is closed once it has succeeded.
func (r *receiver) inLane(ctx context.Context, chat string, job channels.Job) <-chan struct{} {
	done := make(chan struct{})
	r.lanes.Go(ctx, chat, func(ctx context.Context) error {
		err := job(ctx)
		if err == nil {
			close(done)
		}
		return err
	})
	return done
}

// await returns once the jobs are done, or ctx has ended.
func await(ctx context.Context, jobs ...<-chan struct{}) {
	for _, done := range jobs {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

func (r *receiver) take(ctx context.Context, u *Update) error {
	switch old, current, migrated := u.Message.migration(); {
	case u.err != nil:
		r.log.Warn("skipped an event that cannot be decoded", "update", u.ID, "err", u.err)
		return nil
	case migrated:
		return r.migrate(ctx, old, current)
	case u.Message != nil && u.Message.Group != "":
		return r.shelve(ctx, u.Message)
	case u.Message != nil:
		// An album that another message follows is complete, and goes first.
		before := func(a album) bool { return a.last().Message.ID < u.Message.ID }
		if err := r.release(ctx, formatID(u.Chat.ID), before); err != nil {
			return err
		}
	case u.Press == nil && u.Reaction == nil:
		return nil
	}
	return r.pass(ctx, u)
}

func (r *receiver) pass(ctx context.Context, u *Update) (err error) {
	if u.Place, err = r.placeOf(ctx, u); err != nil {
		return err
	}
	return r.handle(ctx, u)
}
