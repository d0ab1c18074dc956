package shell

import (
	"context"
	"errors"

	"github.com/spool-bot/spool/core/chat"
)

// Actor is a [Platform] on which an agent's tools can act.
type Actor interface {
	// Person returns someone who can be seen from a chat.
	Person(ctx context.Context, at chat.Address, id string) (chat.Sender, error)
	// React adds an emoji to the message at an address. Doing so again changes nothing.
	React(ctx context.Context, at chat.Address, emoji string) error
}

// actor returns the platform once it may be called about a chat.
func (s *Shell) actor(ctx context.Context, at chat.Address) (Actor, error) {
	actor, ok := s.o.Platform.(Actor)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	select {
	case <-s.loggedIn:
		return actor, s.pacer.outwait(ctx, at)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// History returns what admitted people, and other bots, said in a thread before
// a message. Its error is [errors.ErrUnsupported] where that cannot be read.
func (s *Shell) History(ctx context.Context, at chat.Address) ([]chat.Remark, error) {
	if _, readable := s.o.Platform.(Historian); !readable || at.Thread == "" {
		return nil, errors.ErrUnsupported
	}
	if _, err := s.actor(ctx, at); err != nil {
		return nil, err
	}
	return s.readThread(ctx, Event{Address: at})
}

// Person is [Actor.Person].
func (s *Shell) Person(ctx context.Context, at chat.Address, id string) (chat.Sender, error) {
	actor, err := s.actor(ctx, at)
	if err != nil {
		return chat.Sender{}, err
	}
	return actor.Person(ctx, at, id)
}

// React is [Actor.React], within the platform's retry-after.
func (s *Shell) React(ctx context.Context, at chat.Address, emoji string) error {
	actor, err := s.actor(ctx, at)
	if err != nil {
		return err
	}
	if err = actor.React(ctx, at, emoji); err != nil {
		s.pacer.heed(at, err)
	}
	return err
}
