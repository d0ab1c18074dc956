package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/shell"
)

// loginTrial is how long a reload waits for a platform to judge a token.
const loginTrial = 10 * time.Second

// Reload is a config that was read anew, or why it could not be.
type Reload struct {
	Config *config.Config
	Err    error
}

// Watch calls load on each tick, and sends what that gives once it has changed and then stayed the same for a tick:
// half of a file may be valid too. Reading the whole config finds a change in any file that it names.
func Watch(ctx context.Context, running *config.Config, ticks <-chan time.Time, load func() (*config.Config, error), to chan<- Reload) {
	sent := fingerprint(running)
	for last := sent; ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		cfg, err := load()
		state := fingerprint(cfg)
		if err != nil {
			state = err.Error()
		}
		if state != sent && state == last {
			select {
			case to <- Reload{cfg, err}:
			case <-ctx.Done():
			}
			sent = state
		}
		last = state
	}
}

// follow applies reloads until ctx ends.
func (d daemon) follow(ctx context.Context, reloads <-chan Reload) {
	for {
		select {
		case r := <-reloads:
			err := r.Err
			if err == nil {
				err = d.reload(ctx, r.Config)
			}
			if ctx.Err() == nil {
				d.report(ctx, r.Config, err)
			}
		case <-ctx.Done():
			return
		}
	}
}

func (d daemon) report(ctx context.Context, cfg *config.Config, err error) {
	if d.telemetry.Reloaded(cfg, err); err != nil {
		d.log.Error("not reloaded; the old config stays", "err", err)
		d.alert(ctx, "reload", "The config was not reloaded, and the old one stays. The log says why.")
		return
	}
	for _, warning := range cfg.Warnings {
		d.log.Warn(warning)
	}
	d.log.Info("reloaded", "config", cfg.Hash)
}

// reload changes nothing unless it succeeds.
func (d daemon) reload(ctx context.Context, cfg *config.Config) error {
	previous := d.latest()
	if err := errors.Join(servable(cfg), needsRestart(previous.cfg, cfg)); err != nil {
		return err
	}
	d.logs.learn(cfg)
	next, err := d.prepare(ctx, cfg, previous)
	if err != nil {
		d.logs.release(cfg)
		return err
	}
	next.toolbox.services = append(next.toolbox.services, func(ctx context.Context) {
		<-ctx.Done()
		d.logs.release(cfg)
	})
	select {
	case d.successors <- next:
	case <-ctx.Done():
		for _, service := range next.toolbox.services {
			service(ctx) // It lets go of what it has inherited.
		}
		return ctx.Err()
	}
	<-next.started
	d.logs.level.Set(cfg.Log.Level)
	return nil
}

// needsRestart names the changed settings that are read once, at the start.
func needsRestart(old, cfg *config.Config) error {
	var keys []string
	for _, setting := range []struct {
		key     string
		was, is any
	}{
		{"data_dir", old.DataDir, cfg.DataDir},
		{"database_url", old.DatabaseURL, cfg.DatabaseURL},
		{"cluster", old.Cluster, cfg.Cluster},
		{"http.listen", old.HTTP.Listen, cfg.HTTP.Listen},
		{"log.format", old.Log.Format, cfg.Log.Format},
		{"telemetry", old.Telemetry, cfg.Telemetry},
		{"limits.turns", old.Limits.Turns, cfg.Limits.Turns},
		{"limits.file_mb", old.Limits.FileMB, cfg.Limits.FileMB},
	} {
		if fingerprint(setting.was) != fingerprint(setting.is) {
			keys = append(keys, setting.key)
		}
	}
	if keys == nil {
		return nil
	}
	return fmt.Errorf("a change of %s needs a restart", strings.Join(keys, ", "))
}

// platformAfter returns the platform that a channel has in the previous generation, if that can go on, or else a new one.
// On a reload, it fails if the platform refuses settings that have changed.
func (d daemon) platformAfter(ctx context.Context, c *config.Channel, previous *generation) (shell.Platform, error) {
	fresh := platform(c, d.store.State(), d.log.With("channel", c.Name))
	if previous == nil {
		return fresh, nil
	}
	old, was := previous.channels[c.Name], previous.cfg.Channels[c.Name]
	if old != nil && wireSettings(was) == wireSettings(c) {
		if old.over() {
			return fresh, nil // What stopped it may have been fixed on the platform.
		}
		return old.platform, nil
	}
	ctx, cancel := context.WithTimeout(ctx, loginTrial)
	defer cancel()
	err := fresh.Login(ctx)
	if f, ok := errors.AsType[shell.Failure](err); ok && f.Permanent() {
		return nil, f
	} else if err != nil || old != nil && old.over() {
		return fresh, nil // A platform that is down judges nothing, and a channel that has stopped has nothing to lose.
	}
	return fresh, newFault(ctx, was, c)
}

// newFault returns what doctor would fail in a channel, and not in what it was, which may be nil.
// A bot can log in and yet not listen, as with a wrong app token on Slack or without Discord's intent.
func newFault(ctx context.Context, was, is *config.Channel) error {
	var found, known faults
	if examineChannel(ctx, is, &found); found != nil && was != nil && was.Web == nil {
		examineChannel(ctx, was, &known)
	}
	for _, fault := range found {
		if ctx.Err() == nil && !slices.Contains(known, fault) {
			return errors.New(fault)
		}
	}
	return nil
}

// faults is a report that keeps only what fails.
type faults []string

func (*faults) OK(string)           {}
func (*faults) Warn(string, string) {}
func (f *faults) Fail(problem, fix string) {
	*f = append(*f, strings.TrimSuffix(problem+": "+fix, ": "))
}

// wireSettings leaves out what the shared shell alone reads, so that admitting a person or choosing another agent costs no connection.
func wireSettings(c *config.Channel) string {
	wire := *c
	wire.Agent, wire.AllowBots, wire.Respond, wire.Allow, wire.Routes = "", 0, "", config.Allow{Servers: c.Allow.Servers}, nil
	for _, r := range c.Routes {
		if r.Command != "" || r.Reaction != "" || r.Event != "" {
			wire.Routes = append(wire.Routes, config.Route{Chat: r.Chat, Command: r.Command, Description: r.Description, Reaction: r.Reaction, Event: r.Event})
		}
	}
	return fingerprint(wire)
}
