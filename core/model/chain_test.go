package model_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
)

func TestRetriesFallsBackAndCools(t *testing.T) {
	for _, c := range []struct {
		failure  model.Error
		attempts int
		cools    bool
	}{
		{model.Error{Failure: model.Unavailable}, 3, true},
		{model.Error{Failure: model.RateLimited, RetryAfter: 5 * time.Second}, 3, true},
		{model.Error{Failure: model.RateLimited, RetryAfter: 50 * time.Second}, 1, true},
		{model.Error{Failure: model.Silent}, 1, true},
		{model.Error{Failure: model.BadKey}, 1, true},
		{model.Error{Failure: model.NoCredit}, 1, true},
		{model.Error{Failure: model.NotFound}, 1, true},
		{model.Error{Failure: model.Empty}, 3, false},
		{model.Error{Failure: model.Refused}, 1, false},
		{model.Error{Failure: model.BadReasoning}, 1, false},
		{model.Error{Failure: model.Filtered}, 1, false},
		{model.Error{Failure: model.TooLong}, 1, false},
		{model.Error{Failure: model.Oversized}, 1, false},
	} {
		t.Run(c.failure.Reason(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := failing(c.attempts, c.failure)
				main, spare := endpoint("main", p), endpoint("spare", &stub{})
				if got := mustCall(t, ask("hi"), main, spare).Model; got != "spare" || p.count() != c.attempts {
					t.Errorf("%s answered after %d attempts", got, p.count())
				}
				if got := mustCall(t, ask("hi"), main, spare).Model; (got == "spare") != c.cools {
					t.Errorf("%s answered the next call", got)
				}
				time.Sleep(time.Minute)
				if got := mustCall(t, ask("hi"), main, spare).Model; got != "main" {
					t.Errorf("%s answered after the cool-down", got)
				}
			})
		})
	}
}

func TestWaitsBetweenTries(t *testing.T) {
	for retryAfter, want := range map[time.Duration]time.Duration{0: 3 * time.Second, 40 * time.Second: 80 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			mustCall(t, ask("hi"), endpoint("main", failing(2, model.Error{Failure: model.RateLimited, RetryAfter: retryAfter})))
			if waited := time.Since(start); waited < want || waited > want*5/4 {
				t.Errorf("waited %v, want about %v", waited, want)
			}
		})
	}
	p := failing(1, model.Error{Failure: model.RateLimited, RetryAfter: time.Hour})
	mustFail(t, model.RateLimited, ask("hi"), endpoint("main", p))
}

func TestCoolingModelIsStillTheLastResort(t *testing.T) {
	main := endpoint("main", failing(2, model.Error{Failure: model.BadKey, Detail: "first detail"}))
	mustFail(t, model.BadKey, ask("hi"), main)
	spare := endpoint("spare", failing(always, model.Error{Failure: model.Refused, Detail: "second detail"}))
	failure := mustFail(t, model.Refused, ask("hi"), main, spare)
	if text := failure.Error(); !strings.Contains(text, "first detail") || !strings.Contains(text, "spare") || strings.Contains(failure.Reason(), "detail") {
		t.Errorf("error %q, reason %q", text, failure.Reason())
	}
	if got := mustCall(t, ask("hi"), main, spare).Model; got != "main" {
		t.Errorf("%s answered", got)
	}
}

func TestRequestThatFailsWhileOthersSucceedDoesNotCool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		main := endpoint("main", &stub{answer: func(_ int, p model.Prompt) (model.Completion, error) {
			if p.Messages[0].Text == "poison" {
				return model.Completion{}, errors.New("crashed")
			}
			return saying("ok")
		}})
		spare := endpoint("spare", &stub{})
		var wg sync.WaitGroup
		wg.Go(func() { _, _ = model.Chain{main, spare}.Call(t.Context(), ask("poison")) })
		synctest.Wait()
		mustCall(t, ask("hi"), main, spare)
		wg.Wait()
		if got := mustCall(t, ask("hi"), main, spare).Model; got != "main" {
			t.Errorf("%s answered", got)
		}
	})
}

func TestCapsCallsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := make(chan struct{})
		p := &stub{answer: func(int, model.Prompt) (model.Completion, error) { <-gate; return saying("ok") }}
		chain := model.Chain{endpoint("main", p, func(c *config.Model) { c.MaxConcurrent = 2 })}
		var wg sync.WaitGroup
		for range 5 {
			wg.Go(func() { _, _ = chain.Call(t.Context(), ask("hi")) })
		}
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := chain.Call(ctx, ask("hi")); !errors.Is(err, context.DeadlineExceeded) || p.count() != 2 {
			t.Errorf("%d calls at once, and a waiting one ended in %v", p.count(), err)
		}
		close(gate)
		wg.Wait()
		if p.count() != 5 {
			t.Errorf("%d of 5 calls were made", p.count())
		}
	})
}

var errSpent = errors.New("spent")

type meter struct {
	allowed int
	charges []model.Usage
}

func (m *meter) Charge(u model.Usage) { m.charges = append(m.charges, u) }

func (m *meter) Allow(context.Context) error {
	m.allowed--
	if m.allowed < 0 {
		return errSpent
	}
	return nil
}

func TestChargesEveryAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &stub{answer: func(n int, p model.Prompt) (model.Completion, error) {
			switch n {
			case 1:
				return model.Completion{}, &model.Error{Failure: model.RateLimited}
			case 2:
				p.Preview("half")
				return model.Completion{Accepted: true, Generated: 300}, &model.Error{Failure: model.Unavailable}
			}
			p.Preview("whole")
			return model.Completion{Message: assistant("whole"), Usage: model.Usage{Input: 1e6, Cached: 5e5, Output: 1e5}}, nil
		}}
		m, req := &meter{allowed: 3}, ask("hi")
		var previews []string
		req.Meter, req.Preview = m, func(s string) { previews = append(previews, s) }
		reply := mustCall(t, req, endpoint("main", p, func(c *config.Model) { c.Price = config.Price{Input: 2, Cached: 1, Output: 10} }))
		if len(m.charges) != 2 || m.charges[0].Input != int64(model.Tokens(req.Current)) || m.charges[0].Output != 100 ||
			math.Abs(m.charges[1].Cost-2.5) > 1e-9 || reply.Usage != m.charges[0].Plus(m.charges[1]) {
			t.Errorf("charged %+v, and the reply says %+v", m.charges, reply.Usage)
		}
		if !slices.Equal(previews, []string{"half", "", "whole"}) {
			t.Errorf("previews %q", previews)
		}
	})
}

func TestSpentBudgetEndsRetriesAndFallbacks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		main, spare, req := failing(always, model.Error{}), &stub{}, ask("hi")
		req.Meter = &meter{allowed: 1}
		_, err := model.Chain{endpoint("main", main), endpoint("spare", spare)}.Call(t.Context(), req)
		if !errors.Is(err, errSpent) || main.count() != 1 || spare.count() != 0 {
			t.Errorf("%v after %d and %d attempts", err, main.count(), spare.count())
		}
	})
}

func TestEmptyReplyIsRetriedWithinTheBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &stub{answer: func(int, model.Prompt) (model.Completion, error) { return saying(" \n") }}
		mustFail(t, model.Empty, ask("hi"), endpoint("main", p))
		if p.count() != 3 {
			t.Errorf("%d attempts", p.count())
		}
	})
}

func TestRefusedSchemaIsLeftOutFromThenOn(t *testing.T) {
	p := &stub{answer: func(_ int, p model.Prompt) (model.Completion, error) {
		if strings.Contains(string(p.Schema), "oneOf") {
			return model.Completion{}, &model.Error{Failure: model.Refused}
		}
		return saying("{}")
	}}
	native, req := endpoint("main", p, func(c *config.Model) { c.NativeSchema = true }), ask("hi")
	req.Schema = json.RawMessage(`{"oneOf":[]}`)
	mustCall(t, req, native)
	mustCall(t, req, native)
	if p.count() != 3 {
		t.Errorf("%d attempts for two calls", p.count())
	}
	req.Schema = json.RawMessage(`{"type":"object"}`)
	mustCall(t, req, native)
	if p.last().Schema == nil {
		t.Error("another schema was not sent")
	}
	mustCall(t, req, endpoint("plain", p))
	if p.last().Schema != nil {
		t.Error("a schema was sent without native_schema")
	}
}

func TestRefusedReasoningDoesNotWedgeTheThread(t *testing.T) {
	p, req := failing(1, model.Error{Failure: model.BadReasoning}), ask("hi")
	req.History = [][]model.Message{{user("a"), {Role: model.RoleAssistant, Text: "b", Opaque: &model.Opaque{}}}}
	mustCall(t, req, endpoint("main", p))
	if p.prompts[0].Messages[1].Opaque == nil || p.last().Messages[1].Opaque != nil || req.History[0][1].Opaque == nil {
		t.Errorf("sent %+v", p.prompts)
	}
}
