package shell

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
)

const (
	// maxBackstory is how many earlier messages the bot reads when it is mentioned in the middle of a thread.
	maxBackstory = 50
	// backstoryTimeout keeps that within the time in which Slack wants its acknowledgement.
	backstoryTimeout = 2 * time.Second
)

// match returns the first route that takes the event, completed from the channel, and whether there is one.
func (in *intake) match() (config.Route, bool) {
	channel := in.o.Channel
	var route config.Route
	i := slices.IndexFunc(channel.Routes, in.takes)
	if i >= 0 {
		route = channel.Routes[i]
	}
	route.Agent, route.Respond = cmp.Or(route.Agent, channel.Agent), cmp.Or(route.Respond, channel.Respond)
	if call := in.Call; call != nil && call.Agent != "" && call.Agent != channel.Agent {
		route.Agent = call.Agent
	}
	return route, i >= 0
}

// takes reports whether a route matches. Reactions and openings match only a route that names them.
func (in *intake) takes(r config.Route) bool {
	switch {
	case r.Chat != "" && !listed([]string{r.Chat}, in.chatIDs()...),
		r.Command != "" && !in.isCommand(r.Command),
		r.Reaction != "" && (in.Kind != KindReaction || bare(r.Reaction) != bare(in.Name)):
		return false
	}
	written := in.Kind == KindMessage || in.Kind == KindCommand
	switch r.Event {
	case "message":
		return in.Kind == KindMessage
	case "mention":
		return written && in.Mentioned
	case "direct":
		return written && in.Address.Direct
	case "command":
		return in.Kind == KindCommand
	case "reaction":
		return in.Kind == KindReaction
	case "opened":
		return in.Kind == KindOpened
	}
	return written || r.Reaction != ""
}

// bare drops the variation selector that keyboards add to an emoji and platforms may not.
func bare(emoji string) string { return strings.ReplaceAll(emoji, "\uFE0F", "") }

// addressed reports whether the event is meant for the bot.
func (in *intake) addressed(routed bool) bool {
	switch {
	case in.Kind == KindReaction:
		return routed
	case in.Kind != KindMessage || in.Mentioned:
		return true
	case in.thread.Muted || in.Text == "" && !in.Address.Direct:
		return false
	case in.Address.Direct || in.route.Respond == config.RespondAlways:
		return true
	}
	return in.route.Respond != config.RespondMention && in.thread.Follows(in.Sender.Key(), in.At)
}

// joined reports whether the bot has been asked anything in the thread.
func (in *intake) joined() bool { return in.thread.LastAsker != "" }

// present reports whether the bot had joined the thread when the event
// happened. Catching up brings back what it ignored before that, and must not change the verdict.
func (in *intake) present() bool { return in.joined() && !in.thread.Joined.After(in.At) }

// listening reports whether a message that is not for the bot enters the
// thread's memory. Where a thread cannot be read afterwards, now is the only chance.
func (in *intake) listening() bool {
	_, readable := in.o.Platform.(Historian)
	return in.Kind == KindMessage && in.Text != "" && (in.present() || !readable)
}

// backstory returns what admitted people, and other bots, have said in the
// thread so far. Without it the question is still answered.
func (in *intake) backstory(ctx context.Context) []chat.Remark {
	ctx, cancel := context.WithTimeout(ctx, backstoryTimeout)
	defer cancel()
	heard, err := in.readThread(ctx, in.Event)
	if err != nil {
		in.o.Log.Warn("cannot read all of the thread so far", "thread", in.Address.ThreadID(), "err", err)
	}
	return heard
}

// readThread returns what it could read before any error.
func (s *Shell) readThread(ctx context.Context, e Event) (heard []chat.Remark, err error) {
	historian, ok := s.o.Platform.(Historian)
	if !ok {
		return nil, nil
	}
	remarks, err := historian.Before(ctx, e, maxBackstory)
	for i := 0; i < len(remarks) && err == nil; i++ {
		r := remarks[i]
		if !r.Sender.Bot {
			r.Sender, err = s.describe(ctx, r.Sender, e.Server)
		}
		if err == nil && r.Text != "" && (s.admitsPerson(r.Sender) || r.Sender.Bot && !s.denies(r.Sender)) {
			heard = append(heard, chat.Remark{Sender: r.Sender, Text: s.o.Config.Scrub(r.Text)})
		}
	}
	return heard, err
}
