// Package modellist keeps model names from going stale. From a provider's own list it picks a model
// for an entry that names none, explains a model that is gone, and warns of one that soon will be.
package modellist

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
)

// listTimeout bounds the reading of a whole list, as a turn may be waiting for it.
const listTimeout = 10 * time.Second

// List is the models that a provider has.
type List []model.Listing

// Lister asks a model's provider for its list. The error is a [*model.Error], or the context's.
type Lister func(ctx context.Context, cfg *config.Model) ([]model.Listing, error)

// Fetch calls list within a time limit. A nil list stands for a protocol that has none.
func Fetch(ctx context.Context, list Lister, cfg *config.Model) (List, error) {
	if list == nil {
		return nil, &model.Error{Failure: model.NotFound, Detail: "the provider has no list of models"}
	}
	limited, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	listings, err := list(limited, cfg)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, &model.Error{Failure: model.Silent, Detail: "no list of models within " + listTimeout.String()}
	}
	return listings, err
}

// find returns the listing of a name. A name that is missing may still work, as few providers list their aliases.
func (l List) find(name string) (model.Listing, bool) {
	i := slices.IndexFunc(l, func(m model.Listing) bool { return m.ID == name || m.ID == name+":latest" })
	if i < 0 {
		return model.Listing{}, false
	}
	return l[i], true
}

// lastResort returns the name to send to a server that lists no chat model. Many such servers ignore the name.
func lastResort(cfg *config.Model) string { return cmp.Or(cfg.Preset().DefaultModel, "default") }
