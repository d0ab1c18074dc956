package bolt

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestCommitsDoNotGrowWithTheFreeSpace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, ctx := tempPath(t), t.Context()
		s := open(t, path)
		check(t, s.State().Put(ctx, "large", strings.Repeat("x", 2*leastListed*os.Getpagesize()), 0))
		check(t, s.State().Put(ctx, "large", "", -1))
		before := s.db.Stats()
		check(t, s.State().Put(ctx, "kept", "yes", 0))
		if after := s.db.Stats(); after.TxStats.GetPageCount()-before.TxStats.GetPageCount() > 2 {
			t.Errorf("a small commit wrote %d pages", after.TxStats.GetPageCount()-before.TxStats.GetPageCount())
		}

		// Opening a file that lacks the list rebuilds it, and takes a commit to write it.
		reopens := func(when string, wantRebuilt bool, commit int) {
			image, err := os.ReadFile(path)
			check(t, err)
			check(t, os.WriteFile(path+when, image, 0o600))
			copied := open(t, path+when)
			kept, err := copied.State().Get(ctx, "kept")
			if rebuilt := lastCommit(t, copied) > commit; kept != "yes" || rebuilt != wantRebuilt || copied.db.Stats().FreePageN < leastListed {
				t.Errorf("%s: got %q (%v) and %d free pages, rebuilt: %v", when, kept, err, copied.db.Stats().FreePageN, rebuilt)
			}
		}
		reopens("busy", true, lastCommit(t, s))
		time.Sleep(listAfter)
		synctest.Wait()
		reopens("quiet", false, lastCommit(t, s))
		check(t, s.State().Put(ctx, "more", "yes", 0))
		closing := lastCommit(t, s) + 1
		check(t, s.Close())
		reopens("closed", false, closing)
	})
}
