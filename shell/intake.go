package shell

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
)

// intake works out what one event causes.
type intake struct {
	*Shell
	Event
	say    *config.Messages
	thread chat.Thread
	route  config.Route

	arrival chat.Arrival
	// commit says that the arrival is to be stored. An event that causes nothing costs no write.
	commit bool
	// counted has the refund of each limit that the event has been charged to.
	counted []func()
	aside   string
}

// handle implements [Handler]. It judges no event by its age: only the wire knows whether one is live.
func (s *Shell) handle(ctx context.Context, e Event) (string, error) {
	s = s.latest.Load()
	if e.Sender.Bot && (s.o.Channel.AllowBots == 0 || e.Kind != KindMessage) {
		return "", nil
	}
	if seen, err := s.o.Inbox.Seen(ctx, e.Key); err != nil {
		return "", err
	} else if seen {
		return "", s.checkDigest(ctx, e)
	}
	e.Text, e.Quote = strings.TrimSpace(s.o.Config.Scrub(e.Text)), s.o.Config.Scrub(e.Quote)
	in := &intake{Shell: s, Event: e, say: &s.o.Config.Messages, arrival: chat.Arrival{Key: e.Key, At: e.At}}
	var err error
	if in.thread, err = s.o.Inbox.Thread(ctx, e.Address.ThreadID()); err != nil {
		return "", err
	}
	if err = in.decide(ctx); err == nil && in.commit {
		err = in.accept(ctx)
	}
	if err != nil {
		in.refund()
		return "", err
	}
	return in.aside, nil
}

func (in *intake) decide(ctx context.Context) error {
	in.readCommand()
	var routed bool
	in.route, routed = in.match()
	addressed := in.addressed(routed)
	if !addressed && !in.listening() {
		return nil
	}
	var err error
	if in.Sender, err = in.describe(ctx, in.Sender, in.Server); err != nil {
		return fmt.Errorf("look up the sender: %w", err)
	}
	switch {
	case !in.admitsPerson(in.Sender):
		return in.turnAway(ctx, addressed, "stranger:"+in.Sender.Key()+":"+in.Address.Chat, in.say.Stranger.With("id", chat.Literal(in.Sender.ID)))
	case in.isCommand("approve", "deny"):
		// A card may be sent to a chat in which the bot takes no questions.
		return in.vote(ctx)
	case !in.admitsPlace():
		return in.turnAway(ctx, addressed, "chat:"+in.Address.Channel+":"+in.Address.Chat, in.say.WrongChat.With("id", chat.Literal(in.Address.Chat)))
	case !addressed:
		in.change().Heard = []chat.Remark{{Sender: in.Sender, Text: in.Text}}
		return nil
	case in.isCommand("stop"):
		in.stop()
		return nil
	}
	return in.answer(ctx)
}

// answer takes an admitted event that is meant for the bot.
func (in *intake) answer(ctx context.Context) error {
	limits, thread := in.o.Config.Limits, string(in.Address.ThreadID())
	reached := in.count(ctx)
	switch {
	case in.Sender.Bot && in.thread.BotTurns >= in.o.Channel.AllowBots:
		return in.refuse(ctx, "bots:"+thread, time.Hour, in.say.BotLimit.With("limit", strconv.Itoa(in.o.Channel.AllowBots)))
	case reached != "":
		return in.refuse(ctx, "fast:"+thread+":"+in.Sender.ID, time.Minute, in.say.TooFast.With("limit", reached))
	case in.builtin():
	case in.route.Reply != "":
		in.change()
		in.post(in.route.Reply)
	case in.Kind == KindOpened && in.route.Event == "":
		in.post(string(in.say.Greeting))
	case !in.asker().May(in.o.Config.Agents[in.route.Agent].Roles):
		return in.refuse(ctx, "role:"+thread+":"+in.Sender.ID, time.Minute, string(in.say.NoRole))
	case len(in.thread.Turns) >= limits.Backlog:
		return in.refuse(ctx, "backlog:"+thread+":"+in.Sender.ID, time.Minute, in.say.Backlog.With("limit", strconv.Itoa(limits.Backlog)))
	case in.Kind == KindMessage && in.Text == "" && len(in.Attachments) == 0 && in.Quote == "" && !in.Mentioned:
		return in.refuse(ctx, "files:"+thread, time.Minute, string(in.say.NoText))
	default:
		in.ask(ctx)
	}
	return nil
}

// ask queues a turn.
func (in *intake) ask(ctx context.Context) {
	a, now := in.change(), time.Now()
	a.Request = &chat.Request{ID: chat.NewTurnID(now), At: now, Address: in.Address, Sender: in.Sender, Agent: in.route.Agent, Input: in.input()}
	if in.Call != nil && in.Call.Turn != "" {
		a.Request.ID = in.Call.Turn
	}
	a.Request.Attachments = in.attachments()
	a.Follow = in.traits.Follows && in.Mentioned && !in.Address.Direct && !in.Sender.Bot
	if in.MidThread && !in.Address.Direct && !in.joined() {
		a.Heard = in.backstory(ctx)
	}
	if in.Private && in.Call == nil {
		in.tell(string(in.say.Received))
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

// change returns the arrival, set to change the event's thread.
func (in *intake) change() *chat.Arrival {
	in.commit, in.arrival.Thread, in.arrival.Sender = true, in.Address.ThreadID(), in.Sender
	return &in.arrival
}

// post answers in the chat. A message that the config has left empty is not said.
func (in *intake) post(markdown string) {
	if in.commit = true; in.Call != nil {
		in.aside = markdown
	} else if markdown != "" {
		in.arrival.Posts = append(in.arrival.Posts, chat.Post{ID: in.Key, To: in.Address, Text: markdown})
	}
}

// tell answers the sender: alone where the platform can, and otherwise in the chat.
func (in *intake) tell(markdown string) {
	if !in.Private {
		in.post(markdown)
	} else if parts := in.o.Platform.Render(markdown); len(parts) > 0 {
		in.aside = parts[0].Plain
	}
}

// refuse drops the event for good, and says why unless that was said within the quiet time.
func (in *intake) refuse(ctx context.Context, topic string, quiet time.Duration, notice string) error {
	in.commit = true
	return in.notify(ctx, topic, quiet, notice)
}

// turnAway is refuse for someone who is not admitted, whose further messages cost no write.
// Only someone who turned to the bot is told.
func (in *intake) turnAway(ctx context.Context, addressed bool, topic, notice string) error {
	if !addressed || in.Sender.Bot || !in.Address.Direct && !in.Mentioned && !in.Private && in.Kind != KindCommand {
		return nil
	}
	in.o.Log.Info("not admitted by allow", "user", in.Sender.ID, "chat", in.Address.Chat, "server", in.Server)
	return in.notify(ctx, topic, time.Hour, notice)
}

func (in *intake) notify(ctx context.Context, topic string, quiet time.Duration, notice string) error {
	if in.Call != nil {
		return refusal(topic, notice)
	}
	if !in.Private {
		key := "hush:" + topic
		if said, err := in.o.Inbox.Seen(ctx, key); err != nil || said {
			return err
		}
		in.arrival.Hush, in.arrival.HushUntil = key, time.Now().Add(quiet)
	}
	in.tell(notice)
	return nil
}
