package policy

import (
	"context"

	"github.com/spool-bot/spool/config"
)

type groupsNeededKey struct{}

// ForLookup returns the context in which to look someone up, or with no id anyone in a channel.
// It tells the platform, which sees only its channel's settings, whether the config has a use for their groups.
func ForLookup(ctx context.Context, cfg *config.Config, channel, id string) context.Context {
	return context.WithValue(ctx, groupsNeededKey{}, cfg.NeedsGroups(channel, id))
}

// GroupsNeeded reports whether a lookup must find the groups. It must, unless [ForLookup] found no use for them.
func GroupsNeeded(ctx context.Context) bool {
	needed, told := ctx.Value(groupsNeededKey{}).(bool)
	return needed || !told
}
