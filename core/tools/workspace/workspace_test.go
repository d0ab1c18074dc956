package workspace

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/schema"
	"github.com/spool-bot/spool/core/tools"
)

// agent calls the tools of a workspace in one thread.
type agent struct {
	*testing.T
	// dir has the config.
	dir     string
	cfg     *config.Config
	host    *Host
	thread  chat.ThreadID
	lineage []string
}

func newAgent(t *testing.T, settings string) agent { return newAgentIn(t, t.TempDir(), settings) }

func newAgentIn(t *testing.T, dir, settings string) agent {
	t.Helper()
	a := agent{T: t, dir: dir, thread: "work:C1"}
	a.put(filepath.Join(dir, "spool.yaml"), "retention: 1d\nmodels: {m: {provider: ollama, model: q}}\nagents: {a: {tools: [w]}}\ntools: {w: {type: workspace, "+settings+"}}")
	var err error
	a.cfg, err = config.Load(filepath.Join(dir, "spool.yaml"))
	a.must(err)
	a.host = NewHost(a.cfg.DataDir)
	t.Cleanup(func() {
		a.host.Close()
		goleak.VerifyNone(t)
	})
	return a
}

func (a agent) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a agent) put(path, text string) {
	a.Helper()
	a.must(os.MkdirAll(filepath.Dir(path), 0o700))
	a.must(os.WriteFile(path, []byte(text), 0o600))
}

func (a agent) path(name string) string {
	return filepath.Join(Path(a.cfg.DataDir, a.thread), name)
}

func (a agent) in(thread chat.ThreadID, lineage ...string) agent {
	a.thread, a.lineage = thread, lineage
	return a
}

// call takes the arguments as keys and values, and returns the result, or the failure as "code: message".
func (a agent) call(member string, pairs ...any) string {
	a.Helper()
	args := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		args[pairs[i].(string)] = pairs[i+1]
	}
	for _, tool := range a.host.Tools(a.cfg.Tools["w"]) {
		if tool.Name != "w_"+member {
			continue
		}
		tool.Params.Complete(args)
		a.must(tool.Params.Check(args))
		scope := &tools.Scope{Config: a.cfg, Address: chat.ParseAddress(string(a.thread)), Lineage: a.lineage}
		result, err := tool.Run(a.Context(), tools.Call{Scope: scope, Args: args})
		if f, ok := errors.AsType[tools.Failure](err); ok {
			if strings.Contains(f.Error(), a.cfg.DataDir) {
				a.Errorf("the error names the host's folder: %v", f)
			}
			return f.Code() + ": " + f.Error()
		}
		a.must(err)
		return result.Text
	}
	return "no such tool"
}

func (a agent) read(op, path string, more ...any) string {
	a.Helper()
	return a.call("read", append([]any{"op", op, "path", path}, more...)...)
}

func (a agent) change(op, path string, more ...any) string {
	a.Helper()
	return a.call("change", append([]any{"op", op, "path", path}, more...)...)
}

func (a agent) is(got, want string) {
	a.Helper()
	if got != want {
		a.Errorf("got %.500q, want %.500q", got, want)
	}
}

func (a agent) has(got, want string) {
	a.Helper()
	if !strings.Contains(got, want) {
		a.Errorf("got %.500q, want it to hold %q", got, want)
	}
}

func TestFileOperations(t *testing.T) {
	a := newAgent(t, "")
	a.is(a.call("execute"), "no such tool")
	a.is(a.call("read", "op", "list"), `{"entries":[]}`)
	a.is(a.change("write", "notes/a.txt", "text", "one two"), "")
	a.is(a.change("append", "/workspace/notes/a.txt", "text", " two"), "")
	a.has(a.change("replace", "notes/a.txt", "old", "two", "text", "2"), "many_matches: ")
	a.has(a.change("replace", "notes/a.txt", "old", "six", "text", "6"), "no_match: ")
	a.has(a.change("replace", "notes/a.txt", "old", "two", "text", "2", "all", true), `"replaced":2`)
	a.has(a.change("replace", "notes/a.txt", "old", "one ", "text", ""), `"replaced":1`)
	a.has(a.change("write", "notes/a.txt"), "invalid_arguments: write needs text")
	a.is(a.read("read", "notes/a.txt"), "2 2")
	a.has(a.read("stat", "notes/a.txt"), `{"name":"notes/a.txt","type":"file","size":3,"modified":"`)

	a.is(a.change("mkdir", "notes/deep/er"), "")
	a.is(a.change("mkdir", "notes/deep"), "")
	a.has(a.change("mkdir", "notes/a.txt"), "exists: ")
	a.is(a.change("copy", "notes", "to", "old/notes"), "")
	a.has(a.change("copy", "notes", "to", "notes/deep/again"), "invalid_arguments: ")
	a.has(a.change("move", "notes/a.txt", "to", "old/notes/a.txt"), "exists: ")
	a.has(a.change("move", "notes/a.txt"), "invalid_arguments: move needs to")
	a.is(a.change("move", "notes/a.txt", "to", "b.txt"), "")
	a.has(a.read("read", "notes/a.txt"), "not_found: notes/a.txt")
	a.is(a.read("list", "old/notes"), `{"entries":[{"name":"a.txt","type":"file","size":3},{"name":"deep","type":"folder"}]}`)

	a.has(a.read("read", "notes"), "wrong_type: ")
	a.has(a.change("write", "notes", "text", "x"), "wrong_type: ")
	a.has(a.change("delete", "notes"), "wrong_type: ")
	a.has(a.change("rmdir", "b.txt", "all", true), "wrong_type: ")
	a.has(a.change("rmdir", "notes"), "not_empty: ")
	a.has(a.change("rmdir", "/", "all", true), "invalid_arguments: ")
	a.is(a.change("rmdir", "notes/deep/er"), "")
	a.is(a.change("rmdir", "notes", "all", true), "")
	a.is(a.change("delete", "b.txt"), "")
	a.is(a.read("list", "/"), `{"entries":[{"name":"old","type":"folder"}]}`)
}

func TestReadsComeInParts(t *testing.T) {
	a := newAgent(t, "")
	a.put(a.path("big"), strings.Repeat("x", maxRead-1)+"é!")
	a.has(a.read("read", "big"), fmt.Sprintf("x\n[The file has %d bytes. For more, read it with offset %d.]", maxRead+2, maxRead-1))
	a.is(a.read("read", "big", "offset", maxRead-1), "é!")
	a.put(a.path("binary"), "\x89PNG\x00")
	a.has(a.read("read", "binary"), "not_text: ")
	for i := range maxListed + 1 {
		a.put(a.path(fmt.Sprintf("many/%03d", i)), "")
	}
	a.has(a.read("list", "many"), `"next_offset":200`)
	a.is(a.read("list", "many", "offset", 200), `{"entries":[{"name":"200","type":"file","size":0}]}`)
}

func TestPathsStayInside(t *testing.T) {
	a := newAgent(t, "")
	outside := filepath.Join(a.dir, "outside")
	a.put(filepath.Join(outside, "secret"), "hush")
	a.is(a.change("write", "mine", "text", "x"), "")
	a.must(os.Symlink(outside, a.path("absolute")))
	a.must(os.Symlink("../../../outside", a.path("relative")))
	a.must(os.Symlink("relative/secret", a.path("file")))
	for _, path := range []string{"../../../outside/secret", filepath.Join(outside, "secret"), "/workspace/../secret", "absolute/secret", "relative/secret", "a\x00b"} {
		for _, got := range []string{
			a.read("read", path), a.read("stat", path), a.change("write", path, "text", "x"), a.change("append", path, "text", "x"),
			a.change("delete", path), a.change("mkdir", path+"2"), a.change("copy", path, "to", "stolen"), a.change("move", "mine", "to", path+"2"),
		} {
			if !strings.HasPrefix(got, "outside_workspace: ") && !strings.HasPrefix(got, "failed: ") {
				t.Errorf("%q: got %q", path, got)
			}
		}
	}
	a.has(a.read("read", "file"), "escapes")
	a.has(a.read("list", "relative"), "escapes")
	a.has(a.change("append", "file", "text", "x"), "wrong_type: ")
	a.is(a.change("copy", "file", "to", "copied"), "")
	a.has(a.read("read", "copied"), "escapes")
	a.has(a.in(a.thread, "relative").read("read", "secret"), "workspace_unavailable: ")
	a.must(Remove(a.cfg.DataDir, a.thread))
	entries, _ := os.ReadDir(outside)
	text, _ := os.ReadFile(filepath.Join(outside, "secret"))
	a.is(fmt.Sprint(len(entries), " ", string(text)), "1 hush")
}

func TestThreadsAndSubagentsHaveTheirOwnFolders(t *testing.T) {
	a := newAgent(t, "")
	threads := []chat.ThreadID{"work:C1", "work:c1", "work:C:1", "work:C-1", "work:../../..", "terminal:" + chat.ThreadID(strings.Repeat("é", 200))}
	for _, thread := range threads {
		a.is(a.in(thread).change("append", "f", "text", string(thread)), "")
	}
	for _, thread := range threads {
		a.is(a.in(thread).read("read", "f"), string(thread))
	}
	sub := a.in("work:C1", "billing", "audit")
	a.is(sub.change("write", "f", "text", "below"), "")
	a.has(sub.read("read", "../../f"), "outside_workspace: ")
	a.is(a.read("read", "billing/audit/f"), "below")
}

func TestQuota(t *testing.T) {
	a := newAgent(t, "quota: {size_mb: 1, files: 4}")
	half := strings.Repeat("x", 1<<19)
	a.is(a.change("write", "a", "text", half), "")
	a.is(a.change("copy", "a", "to", "b"), "")
	a.is(a.change("write", "b", "text", half), "")
	for _, got := range []string{
		a.change("append", "b", "text", "x"), a.change("write", "dir/c", "text", "x"), a.change("copy", "a", "to", "c"),
		a.change("replace", "a", "old", "x", "text", "xx", "all", true), a.in(a.thread, "sub").change("write", "c", "text", "x"),
	} {
		a.has(got, "quota_exceeded: The workspace may hold 1 MB")
	}
	a.has(a.change("mkdir", "c/d"), "quota_exceeded: The workspace may hold 4 files")
	a.is(a.read("list", "."), `{"entries":[{"name":"a","type":"file","size":524288},{"name":"b","type":"file","size":524288},{"name":"sub","type":"folder"}]}`)
	a.is(a.in("work:C2").change("write", "a", "text", half), "")

	a.put(a.path("over"), half+half)
	a.is(a.change("write", "a", "text", "smaller"), "")
	a.is(a.change("move", "a", "to", "c"), "")
	a.is(a.change("delete", "over"), "")
	a.is(a.change("write", "d", "text", "x"), "")
}

func TestChangesAtOnceShareTheQuota(t *testing.T) {
	a := newAgent(t, "quota: {files: 3}")
	var writers sync.WaitGroup
	for i := range 12 {
		writers.Go(func() { a.change("write", fmt.Sprint(i), "text", "x") })
	}
	writers.Wait()
	entries, _ := os.ReadDir(a.path("."))
	a.is(fmt.Sprint(len(entries)), "3")
}

func TestPrune(t *testing.T) {
	a := newAgent(t, "")
	now := time.Now()
	threads := []chat.ThreadID{"work:gone", "work:kept", "work:recent", "terminal:default"}
	for _, thread := range threads {
		a.is(a.in(thread).change("write", "d/f", "text", "x"), "")
		a.must(os.Chmod(a.in(thread).path("d"), 0))
		a.must(os.Chtimes(a.in(thread).path("."), now, now.Add(-48*time.Hour)))
		t.Cleanup(func() { a.must(Remove(a.cfg.DataDir, thread)) })
	}
	a.in("work:recent").read("list", ".")
	kept := func(err error) iter.Seq2[chat.ThreadID, error] {
		return func(yield func(chat.ThreadID, error) bool) { yield("work:kept", err) }
	}
	left := func() string {
		var left []chat.ThreadID
		for _, thread := range threads {
			if _, err := os.Stat(a.in(thread).path(".")); err == nil {
				left = append(left, thread)
			}
		}
		return schema.Encode(left)
	}
	a.is(fmt.Sprint(Prune(a.cfg, now, kept(errors.New("store down")))), "store down")
	a.is(left(), schema.Encode(threads))
	a.must(Prune(a.cfg, now, kept(nil)))
	a.is(left(), schema.Encode(threads[1:]))
	a.must(Prune(a.cfg.ForTerminal("a"), now, kept(nil)))
	a.is(left(), schema.Encode(threads[1:3]))
}
