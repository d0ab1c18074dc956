//go:build unix

package main

import (
	"errors"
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
			b.holds(strings.Join(requests[0].Notes, "\n"), "(UTC)")
			b.holds(strings.Join(requests[1].Notes, "\n"), "(Asia/Tokyo)")
			b.holds(b.log.String(), "!reconnecting")
		})
	}
}

func TestASignalWhileTheConfigIsFirstReadIsAReload(t *testing.T) {
	b := newBot(t, "telegram")
	b.configure("", "", nil)
	path := filepath.Join(b.dir, "spool.yaml")
	text, err := os.ReadFile(path)
	b.must(err)
	b.must(os.Rename(path, path+".next"))
	b.must(syscall.Mkfifo(path, 0o600))
	d := b.launch("serve")
	pipe, err := os.OpenFile(path, os.O_WRONLY, 0) // It returns once the daemon is reading.
	b.must(err)
	b.must(os.Rename(path+".next", path))
	b.must(d.Process.Signal(syscall.SIGHUP))
	_, err = pipe.Write(text)
	b.must(errors.Join(err, pipe.Close()))
	b.log.Await(b, "it reloads", func() bool { return strings.Contains(b.log.String(), "msg=reloaded") })
}
