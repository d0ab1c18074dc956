//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestReloadOnASignalOrAChange(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{"signal": {"serve"}, "watch": {"serve", "--watch"}} {
		t.Run(name, func(t *testing.T) {
			b := newBot(t, "telegram")
			b.model.Script(buying)
			b.configure("", "", nil)
			d := b.start(args...)
			reload := func(logs string) {
				if name == "signal" {
					b.must(d.Process.Signal(syscall.SIGHUP))
				}
				b.log.Await(b, logs+" is logged", func() bool { return strings.Contains(b.log.String(), logs) })
			}

			b.configure("tiemzone: UTC", "", nil)
			reload(`did you mean \"timezone\"`)
			b.ask(1, "still")

			b.must(os.Remove(filepath.Join(b.dir, "spool.yaml")))
			reload("no such file")

			b.write(".env", "ZONE=Asia/Tokyo")
			b.configure("timezone: ${ZONE}", "", nil)
			reload("msg=reloaded")
			b.ask(1, "again")
			requests := b.model.Requests()
			b.holds(requests[0].System(), "(UTC)")
			b.holds(requests[1].System(), "(Asia/Tokyo)")
			b.holds(b.log.String(), "!reconnecting")
		})
	}
}
