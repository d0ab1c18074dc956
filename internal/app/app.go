// Package app wires a config into a running Spool: store, agents, runner and shells.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/schedule"
	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/internal/turn"
	"github.com/spool-bot/spool/shell"
)

// app is what serve and chat share.
type app struct {
	cfg      *config.Config
	store    store.Store
	log      *slog.Logger
	channels channelSet
	webhooks webhooks
	runner   *turn.Runner
	// scheduler is nil in the terminal.
	scheduler *schedule.Scheduler
	toolbox   *toolbox
}

// channel is a shell and, once it has stopped for good, why.
type channel struct {
	*shell.Shell
	name string

	mu   sync.Mutex
	dead error
}

func (c *channel) cause() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.dead
}

func (c *channel) health() error {
	if err := c.cause(); err != nil {
		return err
	}
	return c.Health()
}

// newApp takes a platform for each of the config's channels.
func newApp(cfg *config.Config, st store.Store, platforms map[string]shell.Platform, log *slog.Logger) *app {
	a := &app{cfg: cfg, store: st, log: log, channels: channelSet{}, webhooks: newWebhooks(cfg, platforms)}
	b := newBuilder(cfg, st, log)
	cluster, _ := st.(store.Cluster)
	for name, platform := range platforms {
		a.channels[name] = &channel{name: name, Shell: shell.New(shell.Options{
			Config: cfg, Channel: cfg.Channels[name], Platform: platform, Inbox: st, Outbox: st, Files: st, Alert: a.alert, Log: log.With("channel", name),
			Outages: b.outages, Cluster: cluster,
		})}
	}
	if b.channels = a.channels; a.channels[config.Terminal] == nil {
		a.scheduler = schedule.New(cfg, st, st.State(), a.channels, log)
		b.scheduler = a.scheduler
	}
	a.runner = &turn.Runner{Queue: st, Config: cfg, Agents: b.agents(), Delegates: b.delegates, Admits: a.channels.Admits, Show: a.show, Alert: a.alert, Log: log}
	b.wireFiles(a.runner)
	a.toolbox = b.toolbox
	return a
}

// run works until ctx ends or no channel is left, and then drains for at most
// the shutdown timeout. What is unfinished by then stays in the store.
func (a *app) run(ctx context.Context) error {
	if err := a.store.Resume(ctx); err != nil {
		return fmt.Errorf("resume the store: %w", err)
	}
	life, abandon := context.WithCancel(context.WithoutCancel(ctx))
	accepting, stopAccepting := context.WithCancel(ctx)
	var listening, turns, rest sync.WaitGroup
	for _, c := range a.channels {
		delivering, stopDelivering := context.WithCancel(life)
		defer stopDelivering()
		rest.Go(func() { c.Deliver(delivering) })
		listening.Go(func() {
			if !a.listen(accepting, c) {
				stopDelivering()
			}
		})
	}
	for _, service := range a.toolbox.services {
		rest.Go(func() { service(life) })
	}
	turns.Go(func() { a.runner.Run(life, accepting) })
	if a.scheduler != nil {
		rest.Go(func() { a.scheduler.Run(accepting) })
	}
	rest.Go(func() { a.sweep(accepting) })
	rest.Go(func() { a.watch(accepting) })

	listening.Wait()
	stopAccepting()
	deadline := time.AfterFunc(a.cfg.ShutdownTimeout, abandon)
	defer deadline.Stop()
	turns.Wait()
	var causes []error
	for _, c := range a.channels {
		if err := c.cause(); err != nil {
			causes = append(causes, fmt.Errorf("channel %s: %w", c.name, err))
		} else if a.store.Drained(life, c.name) != nil {
			a.log.Warn("leaving unfinished work to the next start", "channel", c.name)
		}
	}
	abandon()
	rest.Wait()
	if len(causes) == len(a.channels) {
		return errors.Join(causes...)
	}
	return nil
}

// listen reports false if the channel has stopped for good.
func (a *app) listen(ctx context.Context, c *channel) bool {
	err := c.Listen(ctx)
	if err == nil {
		return true
	}
	c.mu.Lock()
	c.dead = err
	c.mu.Unlock()
	a.log.Error("channel stopped", "channel", c.name, "err", err)
	a.alert(ctx, "stopped:"+c.name, fmt.Sprintf("The channel %s has stopped: %v", c.name, err))
	return false
}

// show shows a turn in its channel. One that has left the config shows nothing, and its answer waits for its return.
func (a *app) show(ctx context.Context, post chat.Post) chat.Progress {
	if c := a.channels[post.To.Channel]; c != nil && c.cause() == nil {
		return c.Show(ctx, post)
	}
	return turn.Unseen{}
}
