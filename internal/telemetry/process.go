package telemetry

import (
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"strconv"
	"strings"
	"time"
)

// writeProcess uses the names of Prometheus's own client, so that the usual dashboards work.
func writeProcess(p *page, started time.Time) {
	memory := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/total:bytes"}}
	metrics.Read(memory)
	p.gauge("go_goroutines", "Goroutines that exist.", float64(runtime.NumGoroutine()))
	p.gauge("go_memstats_heap_alloc_bytes", "Heap memory in use.", float64(memory[0].Value.Uint64()))
	p.gauge("go_memstats_sys_bytes", "Memory that Go has from the system.", float64(memory[1].Value.Uint64()))
	p.gauge("process_start_time_seconds", "When the daemon started, in Unix time.", float64(started.UnixMilli())/1000)

	// The rest is known on Linux alone.
	if user, system, pages, err := readStat(); err == nil {
		const ticksPerSecond = 100 // fixed in the kernel's interface
		p.head("process_cpu_seconds_total", "counter", "Processor time used.")
		p.sample("process_cpu_seconds_total", (user+system)/ticksPerSecond)
		p.gauge("process_resident_memory_bytes", "Resident memory.", pages*float64(os.Getpagesize()))
	}
	if open, err := os.ReadDir("/proc/self/fd"); err == nil {
		p.gauge("process_open_fds", "Open file descriptors.", float64(len(open)))
	}
}

// readStat returns the process's user and system CPU time and its resident pages: the fields 14, 15 and 24 of proc_pid_stat(5).
func readStat() (user, system, pages float64, err error) {
	data, err := os.ReadFile("/proc/self/stat")
	if err != nil {
		return 0, 0, 0, err
	}
	// The second field is the program's name in brackets, which may hold anything.
	fields := strings.Fields(string(data[strings.LastIndexByte(string(data), ')')+1:]))
	const first = 3
	if len(fields) <= 24-first {
		return 0, 0, 0, fmt.Errorf("/proc/self/stat has %d fields", len(fields))
	}
	field := func(n int) float64 {
		value, _ := strconv.ParseFloat(fields[n-first], 64)
		return value
	}
	return field(14), field(15), field(24), nil
}
