package daemontest

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spool-bot/spool/internal/app"
)

var soak = flag.Int("soak", 2000, "the turns in TestSoak")

// TestSoak spreads turns over forty days or more of a fake clock, with new people each day and a week's retention.
// It compares the last day with the middle one, by when all that expires has begun to.
func TestSoak(t *testing.T) {
	const turnsEach, mostInADay = 10, 5000
	days := max(40, *soak/mostInADay/10*10)
	if os.Getenv("SOAKING") == "" {
		// Goroutines and the heap are counted by process.
		t.Parallel()
		alone := exec.Command(os.Args[0], "-test.run=^TestSoak$", "-test.v", "-soak="+strconv.Itoa(*soak))
		alone.Env = append(os.Environ(), "SOAKING=1")
		out, err := alone.CombinedOutput()
		t.Logf("%s", out)
		if err != nil {
			t.Fatal(err)
		}
		return
	}
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "script.yaml"), []byte("- say: "+instantAnswer), 0o600); err != nil {
			t.Fatal(err)
		}
		cfg, chats := instantConfig(t, dir, "provider: scripted, script: script.yaml", defaultWindow, "retention: 7d"), newInstantChat()
		chats.node(t, cfg)

		type reading struct{ goroutines, heap, file int64 }
		var half, last reading
		for day, people := 1, max(*soak/days/turnsEach, 1); day <= days; day++ {
			chats.converse(t, day*people, people, *soak/days)
			time.Sleep(24*time.Hour + time.Minute)
			if day%5 != 0 {
				continue
			}
			synctest.Wait()
			var memory runtime.MemStats
			runtime.GC()
			runtime.GC() // Pools take two.
			runtime.ReadMemStats(&memory)
			file, err := os.ReadFile(app.StorePath(cfg))
			if err != nil {
				t.Fatal(err)
			}
			used := len(bytes.TrimRight(file, "\x00")) // The file grows in steps, ahead of its pages.
			last = (reading{int64(runtime.NumGoroutine()), int64(memory.HeapAlloc), int64(used)})
			if day == days/2 {
				half = last
			}
			t.Logf("day %3d, %6d turns: %+v", day, *soak/days*day, last)
		}
		// Each person's usage is kept for longer than this runs.
		if last.goroutines > half.goroutines || last.heap > half.heap+half.heap/10 || last.file > half.file+half.file/4 {
			t.Errorf("it has grown from %+v to %+v", half, last)
		}
	})
}
