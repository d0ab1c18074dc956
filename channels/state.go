package channels

import (
	"context"
	"time"
)

// State is a wire's durable notes: cursors, known chats, budgets. It is shared
// by all channels, so keys start with the platform and the bot's id.
type State interface {
	// Get returns a value, or "" if there is none.
	Get(ctx context.Context, key string) (string, error)
	// Put stores a value before it returns. A ttl of zero keeps it for good, and a negative one removes it.
	Put(ctx context.Context, key, value string, ttl time.Duration) error
	// List returns the entries whose keys have the prefix, keyed by the rest.
	List(ctx context.Context, prefix string) (map[string]string, error)
}
