package shell

import (
	"context"
	"slices"

	"github.com/spool-bot/spool/core/chat"
)

const everyone = "*"

func listed(list []string, ids ...string) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return id != "" && slices.Contains(list, id) })
}

func (s *Shell) denies(sender chat.Sender) bool {
	return listed(s.o.Channel.Allow.Deny, sender.ID) || listed(s.o.Channel.Allow.Deny, sender.Groups...)
}

// Admits reports whether allow admits a person.
func (s *Shell) Admits(sender chat.Sender) bool {
	allow := &s.o.Channel.Allow
	named := listed(allow.Users, sender.ID) || listed(allow.Users, sender.Groups...)
	return !s.denies(sender) && (named || listed(allow.Users, everyone) && (!sender.Guest || allow.Guests))
}

func (in *intake) admitsPlace() bool {
	allow := &in.o.Channel.Allow
	within := func(list []string, ids ...string) bool {
		return len(list) == 0 || listed(list, everyone) || listed(list, ids...)
	}
	switch {
	case listed(allow.Deny, in.chatIDs()...) || listed(allow.Deny, in.Server):
		return false
	case in.Address.Direct && allow.DMs != nil:
		return *allow.DMs
	}
	return within(allow.Chats, in.chatIDs()...) && within(allow.Servers, in.Server)
}

// chatIDs returns the ids by which the config may name the event's chat.
func (in *intake) chatIDs() []string {
	return append([]string{in.Address.Chat, in.Address.Thread}, in.Aliases...)
}

func (s *Shell) describe(ctx context.Context, sender chat.Sender, server string) (chat.Sender, error) {
	if directory, ok := s.o.Platform.(Directory); ok {
		return directory.Describe(ctx, sender, server)
	}
	return sender, nil
}

func (in *intake) asker() chat.Asker {
	return chat.Asker{Sender: in.Sender, Roles: in.o.Config.Roles.Of(in.Sender.Keys())}
}
