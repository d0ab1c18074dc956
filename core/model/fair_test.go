package model_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/openai"
	"github.com/spool-bot/spool/internal/fair"
)

func TestPeopleTakeTurnsUnderTheCapOnCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &stub{answer: func(int, model.Prompt) (model.Completion, error) {
			time.Sleep(time.Second)
			return saying("ok")
		}}
		chain := model.Chain{endpoint("main", p, func(c *config.Model) { c.MaxConcurrent = 2 })}
		var calls sync.WaitGroup
		for range 50 {
			calls.Go(func() { _, _ = chain.Call(fair.WithPerson(t.Context(), "busy"), ask("hi")) })
		}
		synctest.Wait()
		began := time.Now()
		_, err := chain.Call(fair.WithPerson(t.Context(), "newcomer"), ask("hi"))
		if took := time.Since(began); err != nil || took != 2*time.Second {
			t.Errorf("a newcomer's call ended after %v with %v, want it to wait for one call", took, err)
		}
		calls.Wait()
	})
}

type onePhoto struct{}

func (onePhoto) Image(context.Context, string) (string, []byte, error) {
	return "image/png", []byte("photo"), nil
}

func TestImagesThatWereSentHoldUpNobody(t *testing.T) {
	const callers = 3
	bodies := make(chan string, callers)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		<-r.Context().Done()
	}))
	defer server.Close()
	provider := openai.New(&config.Model{Provider: "openai", Model: "m", BaseURL: server.URL, IdleTimeout: time.Hour})
	chain := model.Chain{endpoint("main", provider, func(c *config.Model) { c.Vision = true })}

	var calls sync.WaitGroup
	defer calls.Wait()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for range callers {
		req := ask("look")
		req.Images, req.Current[0].Images = onePhoto{}, []model.Image{{Key: "f1", Size: 64 << 20}}
		calls.Go(func() { _, _ = chain.Call(ctx, req) })
		select {
		case body := <-bodies:
			if !strings.Contains(body, "base64,cGhvdG8=") {
				t.Errorf("the request has no photo: %s", body)
			}
		case <-ctx.Done():
			t.Fatal("a request waits for the model to answer another")
		}
	}
}
