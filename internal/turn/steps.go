package turn

import (
	"maps"
	"slices"

	"github.com/spool-bot/spool/core/journal"
)

// Steps implements repeat.Lister.
func (u *run) Steps() []journal.Step {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Collect(maps.Values(u.steps))
}
