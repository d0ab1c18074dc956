package resident

import (
	"os"
	"slices"
	"testing"
)

func TestOnlyPagesThatTheFileHoldsAreLetGo(t *testing.T) {
	const smaps = `00400000-00500000 r-xp 00000000 fd:00 7   /opt/my bot/spool
Rss:                 900 kB
Anonymous:             0 kB
00500000-00600000 r--p 00100000 fd:00 7   /opt/my bot/spool
Anonymous:             8 kB
00600000-00700000 rw-p 00200000 fd:00 7   /opt/my bot/spool
Anonymous:             0 kB
00700000-00800000 r--p 00000000 00:00 0
Anonymous:             0 kB
00800000-00900000 r--s 00000000 fd:00 8   /opt/my bot/spool.db
Anonymous:             0 kB
`
	if got, want := untouched(smaps, "/opt/my bot/spool"), []span{{0x400000, 0x500000}}; !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
	if got := untouched(smaps, ""); got != nil {
		t.Errorf("without a name, got %x", got)
	}
}

func TestTheProgramRunsOnAfterTrim(t *testing.T) {
	program, _ := os.Executable()
	trim()
	smaps, err := os.ReadFile("/proc/self/smaps")
	if err != nil || len(untouched(string(smaps), program)) == 0 {
		t.Errorf("this kernel's smaps shows nothing to let go of (%v)", err)
	}
}
