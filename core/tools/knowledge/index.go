package knowledge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
)

const (
	// maxBatch is the most texts in one request. Some servers take no more.
	maxBatch = 32
	// maxPassages bounds the memory of the vectors: 600 MB at 1,536 dimensions.
	maxPassages = 100_000
	// followEvery is how often a process looks for the vectors that another is making.
	followEvery = 2 * time.Second
)

// item is a passage, and the key of its vector.
type item struct {
	file    *file
	passage *passage
	key     key
}

// input is what is embedded. It leaves out where the passage is, so that moving it costs nothing.
func (it item) input() string {
	return strings.TrimSpace(it.passage.headings + "\n\n" + it.passage.text)
}

// index gives the library's passages their vectors. Only its loop changes it, but for dimensions.
type index struct {
	library  *library
	embedder *model.Embedder
	// model identifies the embedding model and each of its settings that affects a vector.
	model string
	scrub func(string) string
	loop  *loop
	// swept reports that the vectors of passages that no longer exist have been removed.
	swept bool

	mu sync.RWMutex
	// items are the passages of snapshot, unless cut is set: then the first maxPassages.
	snapshot *folderSnapshot
	items    []item
	cut      bool
	vectors  map[key]vector
	refused  map[key]bool
	// dimensions is the length of the model's latest vector, or zero. A server can be
	// given another model under the old name, and this is the only sign of it.
	dimensions int
	// stalled is why the last pass ended early.
	stalled error
}

func newIndex(l *library, settings *config.Model, embedder *model.Embedder, scrub func(string) string) *index {
	params, _ := json.Marshal(settings.Params) // They were read as JSON.
	return &index{
		library: l, embedder: embedder, model: fmt.Sprintf("%q %q %s", scrub(settings.BaseURL), settings.Model, params), scrub: scrub,
		loop: newLoop(), snapshot: l.snapshot.Load(), vectors: map[key]vector{}, refused: map[key]bool{},
	}
}

func (x *index) change(f func()) {
	x.mu.Lock()
	defer x.mu.Unlock()
	f()
}

// update embeds the passages that have no vector yet, and returns how long the next update may wait.
func (x *index) update(ctx context.Context) time.Duration {
	x.adopt(x.library.snapshot.Load())
	if len(x.missing()) > 0 {
		// One process embeds at a time, so that nothing is paid for twice. The others read what it stores.
		// If there can be no lock, there is no stored index to share either.
		lock := flock.New(x.library.cache.path + ".lock")
		_ = os.MkdirAll(filepath.Dir(lock.Path()), 0o700)
		held, err := lock.TryLock()
		defer lock.Close()
		x.restore()
		if !held && err == nil {
			x.change(func() { x.stalled = nil })
			return followEvery
		}
	}
	err := x.build(ctx)
	if ctx.Err() != nil {
		return 0
	} else if err != nil && x.stalled == nil {
		x.library.log.Error("embedding failed, and will be tried again", "err", err)
	}
	x.change(func() { x.stalled = err })
	if err == nil && !x.swept && x.snapshot.settled() {
		x.sweep()
	}
	return rescanEvery
}

// adopt makes the passages of a snapshot those that are searched.
func (x *index) adopt(s *folderSnapshot) {
	if s == x.snapshot {
		return
	}
	var items []item
	for _, f := range s.files {
		for i := 0; i < len(f.passages) && len(items) <= maxPassages; i++ {
			it := item{file: f, passage: &f.passages[i]}
			it.key = keyOf(x.model, []byte(it.input()))
			items = append(items, it)
		}
	}
	cut := len(items) > maxPassages
	if cut && !x.cut {
		x.library.log.Warn("the knowledge folder has too many passages, so semantic search leaves out the last", "limit", maxPassages)
	}
	x.change(func() { x.snapshot, x.items, x.cut, x.swept = s, items[:min(len(items), maxPassages)], cut, false })
}

// missing returns one item for each vector that is still to be made.
func (x *index) missing() (items []item) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	seen := map[key]bool{}
	for _, it := range x.items {
		n := len(x.vectors[it.key])
		if (n == 0 || x.dimensions != 0 && n != x.dimensions) && !x.refused[it.key] && !seen[it.key] {
			items, seen[it.key] = append(items, it), true
		}
	}
	return items
}

// restore takes what it can of the missing vectors from the disk.
func (x *index) restore() {
	var keys []key
	for _, it := range x.missing() {
		keys = append(keys, it.key)
	}
	found := map[key]vector{}
	x.library.cache.load(vectors, keys, func(k key, value []byte) { found[k] = decodeVector(value) })
	x.change(func() { maps.Copy(x.vectors, found) })
}

// build embeds what is missing, and commits each batch.
func (x *index) build(ctx context.Context) error {
	todo := x.missing()
	if len(todo) == 0 {
		return nil
	}
	var (
		log, total, size = x.library.log, len(todo), maxBatch
		spent            backgroundMeter
		reporting        progressTimer
	)
	for len(todo) > 0 {
		if reporting.due(reportEvery) && (x.stalled == nil || len(todo) < total) {
			log.Info("embedding the knowledge folder", "done", total-len(todo), "passages", total)
		}
		batch := todo[:min(size, len(todo))]
		switch err := x.embed(ctx, batch, &spent); {
		case err == nil:
			todo = todo[len(batch):]
		case !blamesInput(err):
			return err
		case len(batch) > 1:
			size = len(batch) / 2
		default:
			// The passage is to blame only if the model accepts some other text.
			if _, err := x.embedder.Embed(ctx, []string{"test"}, &spent); err != nil {
				return err
			}
			log.Warn("skipping a passage that the embedding model refuses", "file", batch[0].file.name, "place", batch[0].passage.place(), "err", err)
			x.change(func() { x.refused[batch[0].key] = true })
			todo, size = todo[1:], maxBatch
		}
	}
	log.Info("embedded the knowledge folder", "passages", total, "tokens", spent.Input, "cost", spent.Cost)
	return nil
}

// blamesInput reports a failure that fewer or other texts may not meet.
func blamesInput(err error) bool {
	failure, ok := errors.AsType[*model.Error](err)
	if !ok {
		return false
	}
	// llama.cpp reports a text that is too long as a fault of its own.
	return slices.Contains([]model.Failure{model.Refused, model.TooLong, model.Oversized, model.Filtered}, failure.Failure) ||
		strings.Contains(failure.Detail, "too large to process")
}

func (x *index) embed(ctx context.Context, batch []item, meter model.Meter) error {
	inputs := make([]string, len(batch))
	for i, it := range batch {
		inputs[i] = x.scrub(it.input())
	}
	raw, err := x.embedder.Embed(ctx, inputs, meter)
	if err != nil {
		return err
	}
	made, encoded := map[key]vector{}, map[key][]byte{}
	for i, it := range batch {
		made[it.key] = unit(raw[i])
		encoded[it.key] = made[it.key].encode()
	}
	x.library.cache.save(vectors, encoded)
	x.change(func() {
		maps.Copy(x.vectors, made)
		x.dimensions, x.stalled = len(raw[0]), nil
	})
	return nil
}

// sweep drops the vectors of passages that are gone, and of other models.
func (x *index) sweep() {
	live := make(map[key]bool, len(x.items))
	for _, it := range x.items {
		live[it.key] = true
	}
	x.library.cache.retain(vectors, live)
	x.change(func() {
		maps.DeleteFunc(x.vectors, func(k key, _ vector) bool { return !live[k] })
		maps.DeleteFunc(x.refused, func(k key, _ bool) bool { return !live[k] })
		x.swept = true
	})
}

// backgroundMeter is the meter of background work, which no turn pays for.
type backgroundMeter struct{ model.Usage }

func (*backgroundMeter) Allow(context.Context) error { return nil }
func (t *backgroundMeter) Charge(used model.Usage)   { t.Usage = t.Plus(used) }
