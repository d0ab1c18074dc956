package openai_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"testing"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestSilentModelIsGivenUp(t *testing.T) {
	never := make(chan struct{})
	for _, reply := range []fakemodel.Reply{{Wait: never}, {Text: "Hal", Pause: never}} {
		server := fakemodel.New(t)
		server.Script(func(fakemodel.Request) fakemodel.Reply { return reply })
		cfg := settings(server.URL())
		cfg.IdleTimeout = 50 * time.Millisecond
		_, err := chain(cfg).Call(t.Context(), ask("hi"))
		wantFailure(t, err, model.Silent)
	}
}

func TestResponseThatStaysOpenAfterItsEndIsComplete(t *testing.T) {
	for _, end := range []string{done, finish("stop")} {
		server := fakemodel.New(t)
		server.Script(func(fakemodel.Request) fakemodel.Reply {
			return fakemodel.Reply{Events: []string{text("Hi"), end}, Pause: make(chan struct{})}
		})
		cfg := settings(server.URL())
		cfg.IdleTimeout = time.Hour
		if got := mustCall(t, chain(cfg), ask("hi")).Message.Text; got != "Hi" {
			t.Errorf("got %q", got)
		}
	}
}

func TestCancelledStreamReturnsTheContextsError(t *testing.T) {
	server := fakemodel.New(t)
	server.Script(func(fakemodel.Request) fakemodel.Reply {
		return fakemodel.Reply{Text: "Hal", Pause: make(chan struct{})}
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	req := ask("hi")
	req.Preview = func(string) { cancel() }
	if _, err := chain(settings(server.URL())).Call(ctx, req); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestConnectionIsReused(t *testing.T) {
	c, dials := chain(settings(fakemodel.New(t).URL())), 0
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		if !info.Reused {
			dials++
		}
	}})
	for range 20 {
		if _, err := c.Call(ctx, ask("hi")); err != nil {
			t.Fatal(err)
		}
	}
	// A starved machine may now and then make the transport give one up.
	if dials > 5 {
		t.Errorf("%d connections for 20 calls", dials)
	}
}

func TestErrorsHoldNoCredentials(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		w.Header().Set("Retry-After", "7")
		http.Error(w, fmt.Sprint(r.URL, r.Header, password), http.StatusTooManyRequests)
	})
	cfg := settings(strings.Replace(url, "//", "//someone:SECRETpassword@", 1) + "/v1?key=SECRETquery")
	cfg.Provider, cfg.APIKey = "azure", config.NewSecret("SECRETkey")
	cfg.Headers = map[string]config.Secret{"x-token": config.NewSecret("SECRETheader")}
	_, err := chain(cfg).Call(t.Context(), ask("hi"))
	if failure := wantFailure(t, err, model.RateLimited); failure.RetryAfter != 7*time.Second || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("got %v, and a wait of %v", err, failure.RetryAfter)
	}
	for _, want := range []string{"/v1/responses?key=[redacted]", "Api-Key:[[redacted]]", "X-Token:[[redacted]]", "Basic [redacted]"} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%v lacks %s", err, want)
		}
	}
	_, err = chain(settings("http://someone:SECRET@%zz")).Call(t.Context(), ask("hi"))
	wantFailure(t, err, model.NotFound)
	if strings.Contains(err.Error(), "SECRET") {
		t.Errorf("got %v", err)
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the request went elsewhere") })
	url := serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP)
	_, err := chain(settings(url)).Call(t.Context(), ask("hi"))
	wantFailure(t, err, model.NotFound)
}

func BenchmarkCallWithLongHistory(b *testing.B) {
	c := chain(settings(serve(b, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, text("Hi")+"\n\n"+finish("stop")+"\n\n"+done+"\n\n")
	})))
	req, words := ask("hi"), strings.Repeat("word ", 40)
	for range 50 {
		req.History = append(req.History, []model.Message{{Role: model.RoleUser, Text: words}, {Role: model.RoleAssistant, Text: words}})
	}
	b.ReportAllocs()
	for b.Loop() {
		mustCall(b, c, req)
	}
}
