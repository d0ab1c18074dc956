//go:build unix

package bolt

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

// TestAFullDisk runs in a child, since a limit on the size of files holds for the whole process.
func TestAFullDisk(t *testing.T) {
	const inChild = "SPOOL_TEST_FULL_DISK"
	if os.Getenv(inChild) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestAFullDisk$", "-test.timeout=1m")
		child.Env = append(os.Environ(), inChild+"=1")
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	path, ctx := tempPath(t), t.Context()
	s := open(t, path)
	check(t, s.Resume(ctx))
	check(t, s.Accept(ctx, question("a")))
	c, err := s.Claim(ctx, func(error) {})
	check(t, err)
	second := question("a")
	answer := chat.Post{ID: c.PostID(), To: c.Address, Text: strings.Repeat("x", 1<<20)}
	finish := func() error {
		return s.Finish(ctx, c, store.Progress{Posts: []chat.Post{answer}}, store.Ending{Outcome: store.Answered})
	}

	closed := tempPath(t)
	check(t, open(t, closed).Close())

	var roomy syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &roomy))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 8192, Max: roomy.Max}))
	for what, err := range map[string]error{"Accept": s.Accept(ctx, second), "Finish": finish(), "Health": s.Health(ctx)} {
		if err == nil || !strings.Contains(err.Error(), "file too large") {
			t.Errorf("%s: got %v, want the disk's error", what, err)
		}
	}
	if _, _, err := s.Snapshot(); err == nil || !strings.Contains(err.Error(), "needs free space") {
		t.Errorf("Snapshot: got %v", err)
	}
	if _, _, err := Compact(ctx, closed); err == nil || !strings.Contains(err.Error(), "needs free space") {
		t.Errorf("Compact: got %v", err)
	}
	isAloneInItsFolder(t, path)
	isAloneInItsFolder(t, closed)
	if seen, err := s.Seen(ctx, second.Key); seen || err != nil {
		t.Errorf("the arrival that failed: seen %v, %v", seen, err)
	}
	if thread, err := s.Thread(ctx, second.Thread); err != nil || len(thread.Turns) != 1 || thread.Turns[0].ID != c.ID {
		t.Errorf("the thread has changed: %+v, %v", thread, err)
	}
	check(t, s.Drained(ctx, "work"))

	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &roomy))
	check(t, s.Health(ctx))
	check(t, finish())
	check(t, s.Accept(ctx, second))
	check(t, s.Close())
	s = open(t, path)
	check(t, s.Resume(ctx))
	if d, err := s.ClaimPost(ctx, "work"); err != nil || d.Text != answer.Text || d.Revision != 1 {
		t.Errorf("got the post %q in revision %d, %v", d.ID, d.Revision, err)
	}
	if next, err := s.Claim(ctx, func(error) {}); err != nil || next.ID != second.Request.ID {
		t.Errorf("got the turn %q, %v", next.ID, err)
	}
	check(t, s.view(func(t *tx) {
		for err := range t.btx.Check() {
			t.fail(err)
		}
	}))
}
