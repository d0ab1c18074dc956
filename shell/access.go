package shell

import (
	"context"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/policy"
)

// Admits reports whether allow admits a person.
//
// Deprecated: It does not judge the chat, which allow may shut too. The shell admits each event itself.
func (s *Shell) Admits(sender chat.Sender) bool { return policy.AdmitsPerson(s.o.Channel, sender) }

// place returns where the event happened.
func (in *intake) place() policy.Place {
	return policy.Place{Address: in.Address, Origin: &chat.Origin{Server: in.Server, Aliases: in.Aliases}}
}

// describe completes a sender with their name and groups, on a platform that can look those up.
func (s *Shell) describe(ctx context.Context, sender chat.Sender, server string) (chat.Sender, error) {
	if directory, ok := s.o.Platform.(Directory); ok {
		return directory.Describe(s.forLookup(ctx, sender.ID), sender, server)
	}
	return sender, nil
}

// forLookup returns the context in which the platform looks someone up, or with no id anyone.
func (s *Shell) forLookup(ctx context.Context, id string) context.Context {
	return policy.ForLookup(ctx, s.o.Config, s.o.Channel.Name, id)
}

func (in *intake) asker() chat.Asker { return policy.Identify(in.o.Config, in.Sender) }
