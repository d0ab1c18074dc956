package child

import (
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// executable names the running binary even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// confine is a second line behind work that has no I/O: the process can open no file and no socket.
func confine() error {
	time.AfterFunc(time.Hour, func() {}).Stop() // The runtime opens its poller with the first timer.
	for _, resource := range []int{unix.RLIMIT_NOFILE, unix.RLIMIT_FSIZE, unix.RLIMIT_CORE} {
		if err := unix.Setrlimit(resource, &unix.Rlimit{}); err != nil {
			return fmt.Errorf("lower a limit: %w", err)
		}
	}
	return nil
}

// LowerPriority lets the parent go first, for the goroutine that calls it.
func LowerPriority() {
	const niceness = 10
	runtime.LockOSThread() // Priority is a thread's.
	_ = unix.Setpriority(unix.PRIO_PROCESS, 0, niceness)
}
