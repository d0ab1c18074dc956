package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/tools/builtin"
	"github.com/spool-bot/spool/internal/turn"
	"github.com/spool-bot/spool/shell"
)

// siteGrace is how long a replaced channel of a site takes the requests that had reached it.
const siteGrace = 10 * time.Second

// channel is a shell of one generation, and its connection, which may serve several.
type channel struct {
	*shell.Shell
	*connection
	name string
	// predecessor is the shell that it has yet to take over from.
	predecessor *shell.Shell
}

// connection is one call of Listen.
type connection struct {
	platform shell.Platform
	// hosted reports that the platform is a site on Spool's own listener.
	hosted bool
	// hangUp is nil until it has begun.
	hangUp context.CancelFunc
	ended  chan struct{}
	// fatal, once it has ended, is why it stopped for good.
	fatal error
}

// newChannel is given the channel of that name in an earlier generation, or nil.
func newChannel(previous *channel, hosted bool, o shell.Options) *channel {
	c := &channel{name: o.Channel.Name, connection: &connection{platform: o.Platform, hosted: hosted, ended: make(chan struct{})}}
	if previous != nil {
		o.Previous, c.predecessor = previous.Shell, previous.Shell
		if previous.platform == o.Platform {
			c.connection = previous.connection
		}
	}
	c.Shell = shell.New(o)
	return c
}

// connect has a channel deliver and listen, as far as its predecessor does not go on doing so.
func (a *app) connect(c *channel) {
	if c.predecessor == nil {
		a.tasks.Go(func() { c.Deliver(a.life) })
	} else {
		c.predecessor.HandOver(c.Shell)
		c.predecessor = nil
	}
	if c.hangUp != nil {
		return
	}
	ctx, cancel := context.WithCancel(a.accepting)
	c.hangUp = cancel
	a.tasks.Go(func() {
		c.fatal = c.Listen(ctx)
		if c.fatal != nil {
			a.log.Error("channel stopped", "channel", c.name, "err", c.fatal)
			a.alert(ctx, "stopped:"+c.name, fmt.Sprintf("The channel %s has stopped: %v", c.name, c.fatal))
		}
		close(c.ended)
		select {
		case a.hungUp <- struct{}{}:
		default:
		}
	})
}

// disconnect returns once no more of the platform's events are taken: a bot may have only one poller.
func (c *connection) disconnect() {
	if c.hosted {
		time.AfterFunc(siteGrace, c.hangUp)
		return
	}
	c.hangUp()
	<-c.ended
}

func (c *connection) over() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// cause returns why it has stopped for good, or nil.
func (c *connection) cause() error {
	if !c.over() {
		return nil
	}
	return c.fatal
}

func (c *channel) health() error {
	if err := c.cause(); err != nil {
		return err
	}
	return c.Health()
}

// channelSet is the running channels, by name. It implements [schedule.Chats].
type channelSet map[string]*channel

func (set channelSet) venue(name string) builtin.Venue {
	if c := set[name]; c != nil {
		return c
	}
	return nil
}

func (set channelSet) Resolve(ctx context.Context, to chat.Address) chat.Address {
	return set[to.Channel].Resolve(ctx, to)
}

func (set channelSet) CurrentSender(ctx context.Context, r chat.Request) (chat.Sender, error) {
	return set[r.Address.Channel].CurrentSender(ctx, r)
}

// show shows a turn in its channel. One that has left the config shows nothing, and its answer waits for its return.
func (set channelSet) show(ctx context.Context, post chat.Post) chat.Progress {
	if c := set[post.To.Channel]; c != nil && c.cause() == nil {
		return c.Show(ctx, post)
	}
	return turn.Unseen{}
}

func (set channelSet) fetch(ctx context.Context, at chat.Address, a chat.Attachment, limit int64) ([]byte, error) {
	c := set[at.Channel]
	if c == nil {
		return nil, errors.New("the channel has left the config")
	}
	return c.Fetch(ctx, at, a, limit)
}
