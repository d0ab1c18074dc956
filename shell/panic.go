package shell

import (
	"context"
	"fmt"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/panics"
)

// handler returns the shell's [Handler]. An event whose handling panics is stored as seen, so that it never comes again.
// A caller who waits for the outcome gets the error instead.
// Panics are reported under the context listening, since that of an HTTP request does not say where they go.
func (s *Shell) handler(listening context.Context) Handler {
	return func(ctx context.Context, e Event) (string, error) {
		var aside string
		err := panics.Catch(listening, panics.Event, func() (err error) {
			aside, err = s.handle(ctx, e)
			return err
		})
		if !panics.Is(err) || e.Call != nil {
			return aside, err
		}
		defer panics.Recover(listening, panics.Event, nil)
		options := s.latest.Load().o
		options.Alert(ctx, "panic:"+options.Channel.Name, fmt.Sprintf("An event in %s was dropped, as its handling panicked. The log has the stack.", e.Address.ThreadID()))
		return "", options.Inbox.Accept(ctx, chat.Arrival{Key: e.Key, At: e.At})
	}
}

// panicked is the [Failure] of a call that would only panic again.
type panicked struct{ unclassified }

func (panicked) Permanent() bool { return true }
