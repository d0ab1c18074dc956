package knowledge

import (
	"context"
	"errors"
	"fmt"

	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/tools"
)

// maxNearest is how many passages a semantic search returns.
const maxNearest = 6

func (b *Base) semanticSearch(ctx context.Context, args arguments) (string, error) {
	_, within, err := b.scope(ctx, args)
	if err != nil {
		return "", err
	}
	x := b.index
	raw, err := x.embedder.Embed(ctx, []string{x.scrub(args.query)}, args.meter)
	if failure, ok := errors.AsType[*model.Error](err); ok {
		x.library.log.Warn("a semantic search failed", "err", err)
		return "", tools.Fail("unavailable", fmt.Sprintf("Semantic search failed: %s. Use %ssearch_text.", failure.Reason(), b.entry.Knowledge.Prefix))
	} else if err != nil {
		return "", err
	}
	x.change(func() { x.dimensions = len(raw[0]) })
	x.loop.catchUp(ctx)
	return x.nearest(unit(raw[0]), within), nil
}

// nearest returns the passages that are most like a query, and says what it could not search.
func (x *index) nearest(query vector, within func(*file) bool) string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	best := ranking{limit: maxNearest}
	var indexed, refused int
	for _, it := range x.items {
		if v := x.vectors[it.key]; len(v) == len(query) {
			indexed++
			if within(it.file) {
				best.offer(hit{it.file, it.passage, float64(query.dot(v))})
			}
		} else if x.refused[it.key] {
			refused++
		}
	}
	var notes []string
	if indexed+refused < len(x.items) {
		state := "is still being built"
		if failure, ok := errors.AsType[*model.Error](x.stalled); ok {
			state = "is incomplete, as " + failure.Reason()
		}
		notes = append(notes, fmt.Sprintf("The index %s: it has %d of %d passages. A search for words covers the rest.", state, indexed, len(x.items)))
	} else if x.cut || refused > 0 {
		notes = append(notes, "Some passages could not be indexed. A search for words covers them.")
	}
	return best.render(append(notes, x.snapshot.notes(within)...))
}
