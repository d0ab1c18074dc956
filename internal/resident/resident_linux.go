package resident

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// span is a range of addresses.
type span struct{ from, to uintptr }

// unmapProgram may fail in any step, which leaves the pages where they are.
func unmapProgram() {
	program, _ := os.Readlink("/proc/self/exe")
	maps, _ := os.ReadFile("/proc/self/smaps")
	for _, s := range untouched(string(maps), program) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, s.from, s.to-s.from, unix.MADV_DONTNEED)
	}
}

// untouched returns the mappings of a file that cannot be written, and never were. A page that
// the loader has relocated, or a debugger has patched, counts as anonymous and would be lost.
func untouched(smaps, file string) (spans []span) {
	var candidate span
	for line := range strings.Lines(smaps) {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		if from, to, isHeader := strings.Cut(fields[0], "-"); isHeader {
			if candidate = (span{}); file != "" && strings.HasSuffix(line, " "+file+"\n") && strings.HasPrefix(fields[1], "r-") {
				candidate = span{address(from), address(to)}
			}
		} else if fields[0] == "Anonymous:" && fields[1] == "0" && candidate.from != 0 && candidate.to > candidate.from {
			spans = append(spans, candidate)
		}
	}
	return spans
}

func address(hex string) uintptr {
	n, err := strconv.ParseUint(hex, 16, strconv.IntSize)
	if err != nil {
		return 0
	}
	return uintptr(n)
}
