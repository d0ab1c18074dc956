package knowledge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/document"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/openai"
	"github.com/spool-bot/spool/core/schema"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

func TestMain(m *testing.M) {
	document.Enter(os.Exit)
	goleak.VerifyTestMain(m)
}

// site is a folder, a data directory and an embedding model, which outlive the processes that use them.
type site struct {
	testing.TB
	dir   string
	model *fakemodel.Embeddings
}

func newSite(t testing.TB, files map[string]string) *site {
	s := &site{t, t.TempDir(), fakemodel.NewEmbeddings(t)}
	s.must(os.Mkdir(s.path(""), 0o700))
	for name, text := range files {
		s.write(name, text)
	}
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) path(name string) string { return filepath.Join(s.dir, "docs", name) }

func (s *site) write(name, text string) {
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	s.must(os.WriteFile(s.path(name), []byte(text), 0o600))
}

// embedded checks how many texts the model has been given since the last check.
func (s *site) embedded(want int) {
	s.Helper()
	if got := s.model.Take(); len(got) != want {
		s.Errorf("embedded %d texts, want %d: %.40q", len(got), want, got)
	}
}

// process is a running knowledge base, and its log.
type process struct {
	*site
	*Base
	fake.Signal
	stop func()

	mu  sync.Mutex
	log strings.Builder
}

// patient makes searches wait for all background work.
const patient = time.Hour

// start takes the provider's name for the embedding model, or "" for none.
func (s *site) start(embeddingModel string, patience time.Duration) *process {
	s.Helper()
	return s.startAt(s.model.URL(), embeddingModel, patience)
}

func (s *site) startAt(url, embeddingModel string, patience time.Duration) *process {
	s.Helper()
	text := "agents: {a: {}}\nmodels:\n  main: {provider: ollama, model: m}\n"
	if embeddingModel == "" {
		text += "tools: {docs: {type: knowledge, folder: docs}}"
	} else {
		text += fmt.Sprintf("  embed: {provider: openai, base_url: %q, api_key: %s, model: %s, retry: 1}\n", url, fakemodel.Key, embeddingModel)
		text += "tools: {docs: {type: knowledge, folder: docs, embedding_model: embed}}"
	}
	cfg, err := config.Parse(filepath.Join(s.dir, "spool.yaml"), []byte(text), nil)
	s.must(err)
	var provider model.EmbeddingProvider
	if embeddingModel != "" {
		provider = openai.NewEmbeddings(cfg.Models["embed"])
	}
	p := &process{site: s}
	p.Base = New(cfg, cfg.Tools["docs"], provider, slog.New(slog.NewTextHandler(p, nil)))
	p.library.loop.patience = patient
	if p.index != nil {
		p.index.loop.patience = patience
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { p.Run(ctx) })
	p.stop = func() { cancel(); running.Wait() }
	s.Cleanup(p.stop)
	return p
}

func (p *process) Write(line []byte) (int, error) {
	defer p.Changed()
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(line)
}

func (p *process) logs(text string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Count(p.log.String(), text)
}

func (p *process) logged(text string) {
	p.Helper()
	p.Await(p.TB, text+" is logged", func() bool { return p.logs(text) > 0 })
}

// call returns a tool's result, or the code and the message of its failure.
func (p *process) call(name, args string) string {
	p.Helper()
	value, err := schema.Decode(args)
	p.must(err)
	for _, tool := range p.Tools() {
		if tool.Name != name {
			continue
		}
		p.must(tool.Params.Check(value))
		result, err := tool.Run(p.Context(), tools.Call{Scope: &tools.Scope{Meter: &backgroundMeter{}}, Args: value.(map[string]any)})
		if failure, ok := errors.AsType[tools.Failure](err); ok {
			return failure.Code() + ": " + failure.Error()
		}
		p.must(err)
		return result.Text
	}
	return "no such tool"
}

// expect checks a result against a pattern, in which … stands for any text.
func (p *process) expect(name, args, want string) {
	p.Helper()
	pattern := regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + `$`)
	if got := p.call(name, args); !pattern.MatchString(got) {
		p.Errorf("%s %s:\n got %.900q\nwant %q", name, args, got, want)
	}
}

// sectionsOf returns Markdown of n passages.
func sectionsOf(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "# Part\nword%d\n", i)
	}
	return text.String()
}
