package modellist

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/openai"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

// testEntry is an entry without a name, whose server is reached through a proxy that counts and can refuse requests for the list.
type testEntry struct {
	*Entry
	t          *testing.T
	server     *fakemodel.Server
	listings   atomic.Int32
	listStatus atomic.Int32
	alerts     []string
}

func newTestEntry(t *testing.T, key string) *testEntry {
	r := &testEntry{t: t, server: fakemodel.New(t)}
	target, _ := url.Parse(strings.TrimSuffix(r.server.URL(), "/v1"))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method == http.MethodGet {
			r.listings.Add(1)
		}
		if status := r.listStatus.Load(); status != 0 && req.Method == http.MethodGet {
			w.WriteHeader(int(status))
			return
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, req)
	}))
	t.Cleanup(proxy.Close)
	r.Entry = New(Options{
		Settings: settings(t, "openai", proxy.URL+"/v1", key), Kind: Chat, Log: slog.New(slog.DiscardHandler),
		List:    openai.ListModels,
		Connect: func(m *config.Model) model.Provider { return openai.New(m) },
		Alert:   func(_ context.Context, _, text string) { r.alerts = append(r.alerts, text) },
	})
	return r
}

// serve has the server list some models, oldest first, and answer for those alone.
func (r *testEntry) serve(names ...string) {
	var listed []fakemodel.Listed
	for i, name := range names {
		listed = append(listed, fakemodel.Listed{ID: name, Created: int64(i + 1)})
	}
	r.server.List(listed...)
	r.server.Script(func(req fakemodel.Request) fakemodel.Reply {
		if !slices.Contains(names, req.Model) {
			return fakemodel.Reply{Status: http.StatusBadRequest, Text: "The model `" + req.Model + "` has been decommissioned."}
		}
		return fakemodel.Reply{Text: "OK"}
	})
}

func (r *testEntry) call() (model.Reply, error) {
	return model.Chain{r.Endpoint()}.Call(r.t.Context(), model.Request{Current: []model.Message{{Role: model.RoleUser, Text: "Hi"}}})
}

func (r *testEntry) answersAs(want string) {
	r.t.Helper()
	if reply, err := r.call(); err != nil || reply.Picked != want || reply.Model != "main" {
		r.t.Errorf("got %+v and %v, want an answer from %s", reply, err, want)
	}
}

func (r *testEntry) failsWith(want string) {
	r.t.Helper()
	_, err := r.call()
	if failure, ok := errors.AsType[*model.Error](err); !ok || !strings.Contains(failure.Reason(), want) {
		r.t.Errorf("got %v, want %q", err, want)
	}
}

func TestCallersShareOnePickWhoseNameDecidesTheRequest(t *testing.T) {
	r := newTestEntry(t, fakemodel.Key)
	r.serve("gpt-9-sol")
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() { r.answersAs("gpt-9-sol") })
	}
	callers.Wait()
	if raw := r.server.Requests()[0].Raw; r.listings.Load() != 1 || !strings.Contains(raw, "max_completion_tokens") {
		t.Errorf("it listed %d times, and sent %s", r.listings.Load(), raw)
	}
	if own := r.o.Settings; own.Model != "" || !own.WithName("gpt-9-sol").Vision || own.WithName("gpt-oss").Vision {
		t.Errorf("the settings were changed, or vision does not follow the name: %+v", own)
	}
}

func TestAPickIsKeptUntilItIsGone(t *testing.T) {
	r := newTestEntry(t, fakemodel.Key)
	r.serve("first")
	r.answersAs("first")
	r.serve("first", "second")
	r.Shutdown(t.Context())
	r.answersAs("first")
	r.serve("second")
	r.answersAs("second")
	r.answersAs("second")
	if len(r.alerts) != 1 || !strings.Contains(r.alerts[0], "first was not found") || !strings.Contains(r.alerts[0], "now uses second") {
		t.Errorf("the alerts are %q", r.alerts)
	}
	r.serve("whisper-1")
	r.failsWith("lists no other chat model")
}

func TestAServerThatCannotListIsSentTheLastResort(t *testing.T) {
	for _, status := range []int32{http.StatusNotFound, http.StatusForbidden, http.StatusNotImplemented, http.StatusOK} {
		r := newTestEntry(t, fakemodel.Key)
		r.listStatus.Store(status)
		r.answersAs(lastResort(r.o.Settings))
		r.answersAs(lastResort(r.o.Settings))
		if _, announced := r.Shutdown(t.Context()); announced || r.listings.Load() != 2 || len(r.alerts) > 0 {
			t.Errorf("after %d it listed %d times, and alerted %q", status, r.listings.Load(), r.alerts)
		}
	}
}

func TestAFailureToListIsNamedAndNotRemembered(t *testing.T) {
	r := newTestEntry(t, fakemodel.Key)
	r.serve("only")
	r.listStatus.Store(http.StatusServiceUnavailable)
	r.failsWith("unavailable")
	r.listStatus.Store(0)
	r.answersAs("only")
	if len(r.alerts) > 0 {
		t.Errorf("the alerts are %q", r.alerts)
	}

	r = newTestEntry(t, "sk-mistyped")
	r.serve("only")
	r.failsWith("rejected its API key")
}
