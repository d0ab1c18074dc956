// Package slack is the shell for Slack: it turns the wire's events into the
// shared shell's, and shows answers, cards and loading signs.
package slack

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/spool-bot/spool/channels/slack"
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/shell"
	"github.com/spool-bot/spool/shell/markdown"
)

// Shell is one Slack bot.
type Shell struct {
	cfg     *config.Channel
	client  *slack.Client
	log     *slog.Logger
	loading loading
}

var (
	_ shell.Platform  = (*Shell)(nil)
	_ shell.Fetcher   = (*Shell)(nil)
	_ shell.Finder    = (*Shell)(nil)
	_ shell.Historian = (*Shell)(nil)
	_ shell.Directory = (*Shell)(nil)
)

// New returns the shell around a client for the same channel.
func New(cfg *config.Channel, client *slack.Client, log *slog.Logger) *Shell {
	return &Shell{cfg: cfg, client: client, log: log, loading: loading{shown: map[chat.Address]signs{}}}
}

// Traits implements [shell.Platform].
func (*Shell) Traits() shell.Traits {
	return shell.Traits{
		Follows:  true,
		Previews: true,
		// A status lasts two minutes.
		LoadingEvery: time.Minute,
		SignsApart:   true,
		DirectPace:   time.Second,
		SharedPace:   time.Second,
		// Of a workspace's 50 edits a minute, this leaves ten for finished answers.
		PreviewPace: 1500 * time.Millisecond,
	}
}

// Login implements [shell.Platform].
func (s *Shell) Login(ctx context.Context) error { return s.client.Login(ctx) }

// Listen implements [shell.Platform]. It registers no commands, as only the app's manifest can.
func (s *Shell) Listen(ctx context.Context, _ []shell.Command, handle shell.Handler) error {
	return s.client.Listen(ctx, func(ctx context.Context, from slack.Event) (string, error) {
		e, ok, err := s.translate(ctx, from)
		if !ok {
			return "", err
		}
		return handle(ctx, e)
	})
}

// ServeHTTP is the channel's webhook. It may be called at any time, and passes events on while Listen runs.
func (s *Shell) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.client.ServeHTTP(w, r) }

// Health implements [shell.Platform].
func (s *Shell) Health() error { return s.client.Health() }

// Render implements [shell.Platform].
func (*Shell) Render(source string) []shell.Part {
	var parts []shell.Part
	for _, p := range markdown.Split(source, markdown.Slack) {
		parts = append(parts, shell.Part{Markup: p.Markup, Plain: p.Plain})
	}
	return parts
}

// Send implements [shell.Platform].
func (s *Shell) Send(ctx context.Context, to chat.Address, key string, part shell.Part) (string, error) {
	if part.File != nil {
		return s.client.Upload(ctx, place(to), key, part.File.Name, part.File.Type, part.File.Data)
	}
	ref, err := s.client.Post(ctx, place(to), key, content(part))
	if err != nil {
		return "", err
	}
	return postID(ref), nil
}

// Edit implements [shell.Platform].
func (s *Shell) Edit(ctx context.Context, _ chat.Address, id string, part shell.Part) error {
	if part.File != nil {
		return nil
	}
	channel, ts, _ := strings.Cut(id, ":")
	return s.client.Update(ctx, slack.Ref{Channel: channel, TS: ts}, content(part))
}

// Find implements [shell.Finder].
func (s *Shell) Find(ctx context.Context, to chat.Address, key string, since time.Time) (string, error) {
	ref, found, err := s.client.Find(ctx, place(to), key, since)
	if !found {
		return "", err
	}
	return postID(ref), nil
}

// Fetch implements [shell.Fetcher].
func (s *Shell) Fetch(ctx context.Context, _ chat.Address, a chat.Attachment, limit int64) ([]byte, error) {
	data, err := s.client.Download(ctx, a.Ref, a.Size, limit)
	if errors.Is(err, slack.ErrTooLarge) {
		return nil, shell.ErrTooLarge
	}
	return data, err
}

// postID includes the conversation, since an address may name a user instead and an edit may not.
func postID(ref slack.Ref) string { return ref.Channel + ":" + ref.TS }

func place(a chat.Address) slack.Place { return slack.Place{Channel: a.Chat, Thread: a.Thread} }

func content(part shell.Part) slack.Content {
	c := slack.Content{Text: part.Markup}
	if part.Markup == "" {
		c = slack.Content{Text: part.Plain, Literal: true}
	}
	if len(part.Notify) > 0 {
		c = slack.Content{Text: mentions(part.Notify) + markdown.Escape(part.Plain, markdown.Slack)}
	}
	for _, b := range part.Buttons {
		c.Buttons = append(c.Buttons, slack.Button{Label: b.Label, Value: b.Data, Danger: b.Danger})
	}
	return c
}

func permanent(err error) bool {
	failure, ok := errors.AsType[shell.Failure](err)
	return ok && failure.Permanent()
}
