package modellist

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
)

// relistAfter is how long the name of last resort is used before the server is asked for its list again.
const relistAfter = time.Minute

// Options is what an [Entry] is made of.
type Options struct {
	Settings *config.Model
	Kind     Kind
	// Connect returns the client of a model that has a name. It does no I/O.
	Connect func(*config.Model) model.Provider
	// List is nil where the protocol has no list of models.
	List Lister
	Log  *slog.Logger
	// Alert, if set, tells the operator of a model that is gone or soon will be.
	Alert func(ctx context.Context, topic, text string)
	// Announce, if set, is given the name of each model that is picked.
	Announce func(name string)
}

// Entry is one entry under models, and the [model.Catalog] of its endpoint. It is safe for concurrent use.
type Entry struct {
	o        Options
	endpoint *model.Endpoint
	// firstPick is held while the first list is read, so that all callers share one request.
	firstPick *semaphore.Weighted

	mu sync.Mutex
	// name is the model in use, and current its endpoint. They are empty until the first pick.
	name    string
	current *model.Endpoint
	// relistAt is set only while name is the last resort.
	relistAt time.Time
	// missing holds the names that the provider has failed to find since the last [Entry.Watch] round.
	missing map[string]bool
	// alerted holds the topics that the operator has been told of.
	alerted map[string]bool
}

// New returns the entry of a model. It does no I/O.
func New(o Options) *Entry {
	e := &Entry{o: o, firstPick: semaphore.NewWeighted(1), missing: map[string]bool{}, alerted: map[string]bool{}}
	if e.picks() {
		// This endpoint sends nothing itself. Each picked model gets its own.
		e.endpoint = model.NewEndpoint(o.Settings, nil, o.Log)
	} else {
		e.endpoint = model.NewEndpoint(o.Settings, o.Connect(o.Settings), o.Log)
		e.name, e.current = o.Settings.Model, e.endpoint
	}
	if o.List != nil {
		e.endpoint.UseCatalog(e)
	}
	return e
}

// picks reports that the config leaves the choice of the model to Spool.
func (e *Entry) picks() bool {
	return e.o.Settings.Model == "" && e.o.List != nil
}

// Endpoint returns what the entry's callers share.
func (e *Entry) Endpoint() *model.Endpoint { return e.endpoint }

// Name returns the provider's name for the model in use, or "" before the first pick.
func (e *Entry) Name() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.name
}

// Guessed reports that the model in use is the last resort, as the server has listed no chat model.
func (e *Entry) Guessed() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return !e.relistAt.IsZero()
}

// Current implements [model.Catalog].
func (e *Entry) Current(ctx context.Context) (*model.Endpoint, error) {
	release, err := e.queueForFirstPick(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if e.claimListing() {
		list, err := Fetch(ctx, e.o.List, e.o.Settings)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		e.pick(list, err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.current, nil
}

// queueForFirstPick lets one caller through at a time until there is a name. Unless it fails, release must follow.
func (e *Entry) queueForFirstPick(ctx context.Context) (release func(), err error) {
	if e.Name() != "" {
		return func() {}, nil
	}
	return func() { e.firstPick.Release(1) }, e.firstPick.Acquire(ctx, 1)
}

// claimListing reports whether the caller is to read the list. While one does so again, the others go on with the last resort.
func (e *Entry) claimListing() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.relistAt.IsZero() && time.Now().After(e.relistAt) {
		e.relistAt = time.Now().Add(relistAfter)
		return true
	}
	return e.current == nil
}

// pick settles the model of an entry without a name. It keeps one that is still good, as a change costs threads their stored reasoning.
func (e *Entry) pick(list List, listErr error) {
	now := time.Now()
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.current != nil && e.relistAt.IsZero() && !e.missing[e.name] {
		if listing, _ := list.find(e.name); !endsSoon(listing, now) {
			return
		}
	}
	names := slices.DeleteFunc(list.Best(Chat, now), func(name string) bool { return e.missing[name] })
	switch {
	case len(names) == 0 && e.current == nil:
		e.use(lastResort(e.o.Settings))
		e.relistAt = now.Add(relistAfter)
		e.o.Log.Info("the provider lists no chat model, so a default name is sent", "model", e.o.Settings.Name, "name", e.name, "err", listErr)
	case len(names) == 0:
	case names[0] != e.name || !e.relistAt.IsZero():
		e.use(names[0])
		e.relistAt = time.Time{}
		e.o.Log.Info("picked a model from the provider's list", "model", e.o.Settings.Name, "name", e.name)
		if e.o.Announce != nil {
			e.o.Announce(e.name)
		}
	}
}

// use has calls go to a model from now on. The caller holds mu.
func (e *Entry) use(name string) {
	settings := e.o.Settings.WithName(name)
	e.name, e.current = name, model.NewEndpoint(settings, e.o.Connect(settings), e.o.Log)
}

// alert logs a text and sends it to the operator, once for each topic.
func (e *Entry) alert(ctx context.Context, level slog.Level, topic, text string) {
	e.mu.Lock()
	repeated := e.alerted[topic]
	e.alerted[topic] = true
	e.mu.Unlock()
	if repeated {
		return
	}
	e.o.Log.Log(ctx, level, text, "model", e.o.Settings.Name)
	if e.o.Alert != nil {
		// It is sent only once, so it must not be lost with a turn that is stopped just now.
		e.o.Alert(context.WithoutCancel(ctx), fmt.Sprintf("model:%s:%s", e.o.Settings.Name, topic), fmt.Sprintf("Under models.%s, %s.", e.o.Settings.Name, text))
	}
}
