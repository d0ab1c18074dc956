package knowledge

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

const done = "embedded the knowledge folder"

func TestSemanticSearchCitesFileAndPlace(t *testing.T) {
	s := newSite(t, handbook())
	s.write("keys.md", "The key is "+fakemodel.Key)
	p := s.start("m", patient)
	p.expect("semantic_search", `{"query":"illness note"}`, "--- hr/leave.md, lines 8-10 (Leave > Illness)\n…[Skipped, as they cannot be read: it/broken.pdf.]")
	p.expect("semantic_search", `{"query":"printer due"}`, "--- it/manual.pdf, page 2\n…")
	p.expect("semantic_search", `{"query":"printer due","path":"jp.txt"}`, "--- jp.txt, line 1\n有給休暇は三十日です。")
	if sent := strings.Join(s.model.Take(), " "); strings.Contains(sent, fakemodel.Key) || strings.Contains(sent, "secrets") {
		t.Errorf("the model was sent %q", sent)
	}
}

func TestOnlyWhatChangedIsEmbedded(t *testing.T) {
	s := newSite(t, map[string]string{"a.md": sectionsOf(40)})
	search := func(p *process, embeds int) {
		t.Helper()
		p.expect("semantic_search", `{"query":"word7"}`, "--- …\n# Part\nword7\n\n--- …word…")
		s.embedded(embeds + 1)
	}
	p := s.start("m", patient)
	search(p, 40)
	s.write("a.md", "A new first line\n"+strings.Replace(sectionsOf(40), "word20", "changed", 1))
	search(p, 2)
	s.must(os.Rename(s.path("a.md"), s.path("b.md")))
	search(p, 0)
	p.stop()

	p = s.start("m", patient)
	search(p, 0)
	s.model.SetDimensions(301) // another model under the same name
	search(p, 41)
	p.stop()

	for _, model := range []string{"other", "m"} { // The vectors of m are gone once those of the other are whole.
		p = s.start(model, patient)
		search(p, 41)
		p.stop()
	}
}

// holdThirdBatch returns a channel that is closed once two batches are stored and the third is held back, and what releases it.
func holdThirdBatch(s *site) (held <-chan struct{}, release func()) {
	var batches atomic.Int64
	reached, gate := make(chan struct{}), make(chan struct{})
	s.model.Script(func(inputs []string) fakemodel.Reply {
		if len(inputs) > 1 && batches.Add(1) == 3 {
			close(reached)
			return fakemodel.Reply{Wait: gate}
		}
		return fakemodel.Reply{}
	})
	return reached, func() { close(gate) }
}

func TestTwoProcessesShareOneBuildAndSaySoMeanwhile(t *testing.T) {
	s := newSite(t, map[string]string{"a.md": sectionsOf(100)})
	held, release := holdThirdBatch(s)
	daemon := s.start("m", 0)
	<-held
	daemon.logged("done=0 passages=100")
	chat := s.start("m", patient)
	for _, p := range []*process{daemon, chat} {
		p.expect("semantic_search", `{"query":"word7"}`, "--- a.md, lines 15-16 (Part)…[The index is still being built: it has 64 of 100 passages.…")
	}
	release()
	daemon.logged(done)
	if got := chat.call("semantic_search", `{"query":"word99"}`); !strings.Contains(got, "word99") || strings.Contains(got, "[") {
		t.Errorf("got %q", got)
	}
	s.embedded(100 + 3)
}

func TestABuildSurvivesAKill(t *testing.T) {
	if dir := os.Getenv("KNOWLEDGE_DIR"); dir != "" {
		(&site{TB: t, dir: dir}).startAt(os.Getenv("KNOWLEDGE_URL"), "m", patient).logged("until it is killed")
	}
	s := newSite(t, map[string]string{"a.md": sectionsOf(100)})
	held, release := holdThirdBatch(s)
	defer release()
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = []string{"KNOWLEDGE_DIR=" + s.dir, "KNOWLEDGE_URL=" + s.model.URL()}
	s.must(victim.Start())
	<-held
	s.must(victim.Process.Kill())
	_ = victim.Wait()
	s.embedded(64)

	s.start("m", patient).logged(done)
	s.embedded(36)
}

func TestADamagedIndexIsBuiltAgain(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":   func([]byte) []byte { return nil },
		"replaced":  func([]byte) []byte { return []byte("something else") },
		"truncated": func(data []byte) []byte { return data[:3*os.Getpagesize()] },
		"overwritten": func(data []byte) []byte {
			return append(data[:2*os.Getpagesize()], bytes.Repeat([]byte{0xab}, len(data))...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, map[string]string{"a.md": sectionsOf(40)})
			for round, embeds := range []int{40, 40, 0} {
				p := s.start("m", patient)
				p.expect("semantic_search", `{"query":"word7"}`, "--- a.md, lines 15-16…")
				p.stop()
				s.embedded(embeds + 1)
				if round == 0 {
					data, err := os.ReadFile(p.library.cache.path)
					s.must(err)
					s.must(os.WriteFile(p.library.cache.path, damage(data), 0o600))
				}
			}
		})
	}
}

func TestWithoutADiskTheIndexIsKeptInMemory(t *testing.T) {
	s := newSite(t, handbook())
	s.write("../data", "a file where the folder should be")
	p := s.start("m", patient)
	p.expect("semantic_search", `{"query":"printer"}`, "--- it/manual.pdf, page 2…")
	if n := p.logs("cannot be kept on disk"); n != 1 {
		t.Errorf("logged %d times", n)
	}
}

func TestAPassageThatIsRefusedCostsOnlyItself(t *testing.T) {
	s := newSite(t, map[string]string{"a.md": sectionsOf(40), "b.md": "poison"})
	s.model.Script(func(inputs []string) fakemodel.Reply {
		if len(inputs) > 10 || slices.Contains(inputs, "poison") {
			return fakemodel.Reply{Status: http.StatusBadRequest, Text: "too many, or too long"}
		}
		return fakemodel.Reply{}
	})
	p := s.start("m", patient)
	p.expect("semantic_search", `{"query":"word39"}`, "--- a.md, lines 79-80…[Some passages could not be indexed.…")
	p.logged(`file=b.md place="line 1"`)
}

func TestAFailingModelIsNamedAndTriedAgain(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusServiceUnavailable} {
		s := newSite(t, map[string]string{"a.md": sectionsOf(40)})
		s.model.Script(func(inputs []string) fakemodel.Reply {
			if inputs[0] == "word7" {
				return fakemodel.Reply{}
			}
			return fakemodel.Reply{Status: status}
		})
		p := s.start("m", patient)
		p.logged(fmt.Sprint("HTTP ", status))
		p.expect("semantic_search", `{"query":"word8"}`, "unavailable: Semantic search failed: the model … Use search_text.")
		p.expect("semantic_search", `{"query":"word7"}`, "Nothing was found.\n\n[The index is incomplete, as the model …0 of 40…")
		p.expect("search_text", `{"query":"word7"}`, "--- a.md…")
		s.model.Script(func([]string) fakemodel.Reply { return fakemodel.Reply{} })
		p.expect("semantic_search", `{"query":"word7"}`, "--- a.md, lines 15-16…")
	}
}

// BenchmarkSemanticSearch times the whole tool: the look at the folder, the query's
// embedding by a server on loopback, and the scan of 10,000 vectors of 1,536 dimensions.
func BenchmarkSemanticSearch(b *testing.B) {
	s := newSite(b, nil)
	s.model.SetDimensions(1536)
	for file := range 500 {
		name := fmt.Sprintf("%d.md", file)
		s.write(name, strings.ReplaceAll(sectionsOf(20), "word", fmt.Sprintf("file%d %s word", file, strings.Repeat("filler ", 150))))
		s.must(os.Chtimes(s.path(name), time.Time{}, time.Now().Add(-time.Hour)))
	}
	p := s.start("m", patient)
	p.expect("semantic_search", `{"query":"file77 word7"}`, "…--- 77.md, lines 15-16…")
	s.embedded(10_000 + 1)
	for b.Loop() {
		p.call("semantic_search", `{"query":"file77 word7"}`)
	}
}
