package spool_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"

	"github.com/spool-bot/spool"
	"github.com/spool-bot/spool/channels"
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/shell"
)

// This file adds one kind of each sort, with nothing that a program outside the module lacks.

type pagerSettings struct {
	Pin config.Secret `yaml:"pin"`
}

// pager is a platform whose ids hold colons, and whose messages cannot be edited.
type pager struct {
	events       chan shell.Event
	sent         chan page
	count, edits atomic.Int32
}

// page is a message that the bot has sent.
type page struct {
	chat string
	shell.Part
}

func newPager() *pager { return &pager{events: make(chan shell.Event), sent: make(chan page, 100)} }

func (p *pager) kind() spool.Platform {
	return spool.Platform{
		Type: config.ChannelType{
			Name:      "pager",
			Settings:  func() any { return new(pagerSettings) },
			Variables: []config.Variable{{Key: "pin", Name: "PAGER_PIN"}},
			IsID:      func(id string) bool { return strings.HasPrefix(id, "urn:") },
			Check: func(c *config.Checker, channel *config.Channel) {
				settings := channel.Settings.(*pagerSettings)
				if len(settings.Pin.Reveal()) != 12 {
					c.Fail(&settings.Pin, "a pin has 12 characters")
				}
			},
		},
		New: func(*config.Channel, channels.State, *slog.Logger) shell.Platform { return p },
		Probe: func(_ context.Context, channel *config.Channel, r spool.Report) {
			r.OK("the exchange takes the pin " + channel.Settings.(*pagerSettings).Pin.Reveal())
		},
		Questions: []spool.Question{{Key: "pin", Label: "The pager's pin", Secret: true}},
	}
}

func (*pager) Traits() shell.Traits                                    { return shell.Traits{NoEdits: true} }
func (*pager) Login(context.Context) error                             { return nil }
func (*pager) Health() error                                           { return nil }
func (*pager) Render(markdown string) []shell.Part                     { return []shell.Part{{Plain: markdown}} }
func (*pager) ShowLoading(context.Context, chat.Address, string) error { return nil }
func (*pager) ClearLoading(context.Context, chat.Address) error        { return nil }

func (p *pager) Listen(ctx context.Context, _ []shell.Command, handle shell.Handler) error {
	for {
		select {
		case event := <-p.events:
			if _, err := handle(ctx, event); err != nil && ctx.Err() == nil {
				return err
			}
		case <-ctx.Done():
			return nil
		}
	}
}

func (p *pager) Send(_ context.Context, to chat.Address, _ string, part shell.Part) (string, error) {
	p.sent <- page{to.Chat, part}
	return fmt.Sprint("urn:page:", p.count.Add(1)), nil
}

func (p *pager) Edit(context.Context, chat.Address, string, shell.Part) error {
	p.edits.Add(1)
	return errors.New("a page cannot be edited")
}

type ledgerSettings struct {
	Book string `yaml:"book"`
}

// ledgerKind is a type of tool that counts its calls in entries.
func ledgerKind(entries *atomic.Int32) spool.Tool {
	return spool.Tool{
		Type: config.ToolType{
			Name:     "ledger",
			Keys:     []string{"params"},
			Settings: func() any { return new(ledgerSettings) },
			Check: func(c *config.Checker, entry *config.Tool) {
				c.Need(&entry.Settings.(*ledgerSettings).Book, "the tool %q needs a book", entry.Name)
			},
		},
		New: func(entry *config.Tool, _ *slog.Logger) tools.Source {
			book := entry.Settings.(*ledgerSettings).Book
			return tools.Configured(entry, func(_ context.Context, call tools.Call) (tools.Result, error) {
				entries.Add(1)
				return tools.Result{Text: fmt.Sprintf("%v entered in %s by %s", call.Args["amount"], book, call.Asker.ID)}, nil
			})
		},
		Probe: func(_ context.Context, entry *config.Tool, r spool.Report) {
			r.OK("the book " + entry.Settings.(*ledgerSettings).Book + " is open")
		},
	}
}

type relaySettings struct {
	Region string `yaml:"region"`
}

func relayKind() spool.Protocol {
	return spool.Protocol{
		Type: config.ProtocolType{
			Name:      "relay",
			Providers: []config.Provider{{Name: "acme", ContextWindow: 32_000}},
			Settings:  func() any { return &relaySettings{Region: "north"} },
			Check: func(c *config.Checker, cfg *config.Model) {
				settings := cfg.Settings.(*relaySettings)
				if settings.Region != "north" && settings.Region != "south" {
					c.Fail(&settings.Region, "there is no relay in the %s", settings.Region)
				}
			},
		},
		Connect: func(cfg *config.Model) model.Provider { return relay{cfg.Settings.(*relaySettings).Region} },
		Probe: func(_ context.Context, cfg *config.Model, r spool.Report) {
			r.OK("the relay in the " + cfg.Settings.(*relaySettings).Region + " is up")
		},
		Questions: []spool.Question{{Key: "region", Label: "The relay's region"}},
	}
}

// relay is a model that meets "call TOOL ARGUMENTS" with that call, and repeats anything else.
type relay struct{ region string }

func (r relay) Complete(_ context.Context, p model.Prompt) (model.Completion, error) {
	last := p.Messages[len(p.Messages)-1]
	reply := model.Message{Role: model.RoleAssistant, Text: "From the " + r.region + ": " + last.Text}
	_, order, isOrder := strings.Cut(last.Text, "call ")
	if isOrder && last.Role == model.RoleUser {
		words := strings.Fields(order)
		reply.Text, reply.Calls = "", []model.Call{{Name: words[0], Args: words[1]}}
	}
	return model.Completion{Message: reply, Accepted: true}, nil
}
