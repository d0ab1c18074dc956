package daemontest

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/spool-bot/spool/internal/app"
	"github.com/spool-bot/spool/internal/catalog"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
	"github.com/spool-bot/spool/internal/store/postgres/pgtest"
)

// node runs one more daemon on the config's database, and returns its URL.
func (w *website) node() string {
	w.Helper()
	log, ended := &record{}, make(chan error)
	ctx, cancel := context.WithCancel(context.Background())
	go func() { ended <- app.Serve(ctx, catalog.Builtin(), w.cfg, app.NewLog(w.cfg, log, slog.LevelInfo), nil) }()
	w.Cleanup(func() {
		cancel()
		w.must(<-ended)
	})
	log.Await(w, "the node listens", func() bool { return listenerURL(log.String()) != "" })
	return listenerURL(log.String())
}

func TestWebVisitorMovesBetweenNodes(t *testing.T) {
	onWeb(t, func(w *website) {
		w.configure(setup{
			top:      fmt.Sprintf("http: {listen: '127.0.0.1:0'}\ndatabase_url: %q", pgtest.URL(w)),
			channels: "site: {type: web, agent: assistant, page: true}",
		})
		start, rest := strings.Repeat("Grüße! ", 3000)+"and", make(chan struct{})
		w.model.Script(func(fakemodel.Request) fakemodel.Reply {
			return fakemodel.Reply{Text: start, Pause: rest, Rest: " the end"}
		})
		nodes := []string{w.node(), w.node()}
		w.url = nodes[0]
		visitor, _ := w.visitor()
		var streams []webStream
		for _, w.url = range nodes {
			stream := visitor.with("Idempotency-Key", "k").stream("POST", askPath, webMessage("", "hello"))
			stream.preview(start)
			streams = append(streams, stream)
		}
		close(rest)
		for _, stream := range streams {
			w.expect(stream.until(nil), "answered", "and the end")
		}
		if n := len(w.model.Requests()); n != 1 {
			t.Errorf("the model was asked %d times", n)
		}
	})
}
