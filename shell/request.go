package shell

import (
	"context"
	"strings"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/label"
	"github.com/spool-bot/spool/internal/policy"
)

const (
	// maxBackstory is how many earlier messages the bot reads when it is mentioned in the middle of a thread.
	maxBackstory = 50
	// backstoryTimeout keeps that within the time in which Slack wants its acknowledgement.
	backstoryTimeout = 2 * time.Second
)

// ask queues a turn.
func (in *intake) ask(ctx context.Context) {
	a, now := in.change(), time.Now()
	a.Request = &chat.Request{ID: chat.NewTurnID(now), At: now, Address: in.Address, Sender: in.Sender, Agent: in.route.Agent, Input: in.input()}
	if in.Call != nil && in.Call.Turn != "" {
		a.Request.ID = in.Call.Turn
	}
	a.Request.Origin = in.place().Origin
	a.Request.Needs = label.Untrusted(in.untrustedSource())
	a.Request.Attachments = in.attachments()
	a.Follow = in.traits.Follows && in.Mentioned && !in.Address.Direct && !in.Sender.Bot
	if in.MidThread && !in.Address.Direct && !in.joined() {
		a.Heard = in.backstory(ctx)
	}
	if in.Private && in.Call == nil {
		in.tell(string(in.say.Received))
	}
}

// untrustedSource names what in the event a stranger may have written, or returns "".
func (e Event) untrustedSource() string {
	switch {
	case e.Forwarded:
		return label.Forwarded
	case e.Sender.Bot || e.QuotesBot:
		return label.OtherBot
	default:
		return ""
	}
}

// input returns the chatInput: what was written, with what the model cannot see of it said in brackets.
func (in *intake) input() string {
	const maxQuote = 4000
	var lines []string
	if in.Quote != "" {
		lines = append(lines, "> "+strings.ReplaceAll(chat.Prefix(in.Quote, maxQuote), "\n", "\n> "), "")
	}
	switch {
	case in.Kind == KindCommand:
		lines = append(lines, strings.TrimSpace("/"+in.Name+" "+in.Text))
	case in.Kind == KindReaction:
		lines = append(lines, "[reacted with "+in.Name+"]")
	case in.Kind == KindOpened:
		lines = append(lines, "[opened the chat]")
	case in.Text == "" && len(in.Attachments) > 0:
		lines = append(lines, "[sent this without writing anything]")
	case in.Text == "" && !in.Mentioned:
		lines = append(lines, "[forwarded this]")
	case in.Text == "":
		lines = append(lines, "[mentioned you]")
	default:
		lines = append(lines, in.Text)
	}
	return strings.Join(lines, "\n")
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
	remarks, err := historian.Before(s.forLookup(ctx, ""), e, maxBackstory)
	for i := 0; i < len(remarks) && err == nil; i++ {
		r := remarks[i]
		if r.Sender.Bot {
			r.Untrusted = label.OtherBot
		} else {
			r.Sender, err = s.describe(ctx, r.Sender, e.Server)
		}
		if err == nil && r.Text != "" && policy.MayBeRead(s.o.Channel, r.Sender) {
			heard = append(heard, chat.Remark{Sender: r.Sender, Text: s.o.Config.Scrub(r.Text), Untrusted: r.Untrusted})
		}
	}
	return heard, err
}
