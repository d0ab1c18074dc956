package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/spool-bot/spool/core/model"
)

// requestsAtOnce bounds the requests that one model is sent side by side.
const requestsAtOnce = 4

// listenFor is how long a reply that has begun is read on, as it may yet break off or turn out to be unusable.
const listenFor = 3 * time.Second

// Request is what an agent sends a model first.
type Request struct {
	// Senders are the agents that send just this, as in "billing" or "the fixer of billing".
	Senders []string
	model.Request
}

// Requests returns the distinct requests that an entry under models is sent.
type Requests func(ctx context.Context) ([]Request, error)

// chat sends the model each of its agents' requests. One that no agent uses gets a bare question.
func (t trial) chat(ctx context.Context, requests []Request) {
	if len(requests) == 0 {
		requests = []Request{{Request: model.Request{Current: []model.Message{{Role: model.RoleUser, Text: "Answer with the one word OK."}}}}}
	}
	// The first goes alone, as a failure of the model as a whole needs telling only once.
	errs := make([]error, len(requests))
	errs[0] = t.ask(ctx, requests[0].Request)
	if errs[0] != nil && !dependsOnRequest(errs[0]) {
		t.conclude("answers", errs[0])
		return
	}
	var group errgroup.Group
	group.SetLimit(requestsAtOnce)
	for i := 1; i < len(requests); i++ {
		group.Go(func() error {
			errs[i] = t.ask(ctx, requests[i].Request)
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.

	var answered []string
	for i, request := range requests {
		if errs[i] == nil {
			answered = append(answered, request.Senders...)
		}
	}
	if len(answered) > 0 {
		t.conclude("answers "+strings.Join(answered, ", "), nil)
	}
	for i, request := range requests {
		if len(request.Senders) == 0 {
			t.conclude("answers", errs[i])
		} else if errs[i] != nil {
			t.conclude("answers", fmt.Errorf("%w (sent by %s)", errs[i], strings.Join(request.Senders, ", ")))
		}
	}
}

// dependsOnRequest reports a failure that another request to the same model may not meet.
func dependsOnRequest(err error) bool {
	switch failureOf(err) {
	case model.BadKey, model.NoCredit, model.NotFound, model.RateLimited, model.Unavailable, model.Silent:
		return false
	}
	return true
}

// ask makes a request as a turn does, and hangs up on a long answer. Calls in the reply are dropped.
func (t trial) ask(ctx context.Context, req model.Request) error {
	answered := errors.New("answered")
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	var attempts lastFailure
	req.Meter = &attempts
	var listening *time.Timer
	req.Preview = func(text string) {
		switch {
		case text != "" && listening == nil:
			listening = time.AfterFunc(listenFor, func() { hangUp(answered) })
		case text == "" && listening != nil:
			// The attempt has failed, and the next one starts afresh.
			listening.Stop()
			listening = nil
		}
	}
	_, err := model.Chain{t.entry.Endpoint()}.Call(ctx, req)
	switch {
	case errors.Is(context.Cause(ctx), answered):
		return nil
	case err != nil && ctx.Err() != nil && attempts.failure != nil:
		return attempts.failure // Time ran out on the way to another try.
	}
	return err
}

// lastFailure is a [model.Meter] without a budget, which keeps the provider's last failure.
type lastFailure struct{ failure *model.Error }

func (*lastFailure) Allow(context.Context) error { return nil }

func (*lastFailure) Charge(model.Usage) {}

func (l *lastFailure) Attempted(attempt model.Attempt) {
	if failure, ok := errors.AsType[*model.Error](attempt.Err); ok {
		l.failure = failure
	}
}
