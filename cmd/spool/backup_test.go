//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

func (b *bot) stopDaemon(d *daemon) {
	b.Helper()
	b.must(d.Process.Signal(syscall.SIGTERM))
	b.awaitExit(d, 0)
}

func (b *bot) orderedOnce(items ...string) {
	b.Helper()
	for _, item := range items {
		if n := strings.Count(b.orders.String(), item); n != 1 {
			b.Errorf("%s was ordered %d times", item, n)
		}
	}
}

// askApproval returns the command that approves the order.
func (b *bot) askApproval(user int, item string) string {
	b.Helper()
	b.tell(user, "buy "+item)
	b.see(user, "!approve")
	return typedApproval.FindString(b.room.Text(fake.DM(user)))
}

func TestRestoreRepeatsNothingThatHappenedSinceTheBackup(t *testing.T) {
	onEachPlatform(t, func(b *bot, _ string) {
		b.configure("", `approval: {when: 'args.item == "hat"'}`, nil)
		release := make(chan struct{})
		b.model.Script(func(r fakemodel.Request) fakemodel.Reply {
			reply := buying(r)
			if r.Input() == "buy socks" {
				reply.Wait = release
			}
			return reply
		})
		d := b.start("serve")
		b.ask(3, "apple")
		approve := b.askApproval(2, "hat")
		b.tell(1, "buy socks")
		b.model.Await(b, "a turn runs", func() bool { return b.model.Requests()[len(b.model.Requests())-1].Input() == "buy socks" })
		b.prints("backup spool.tar.gz", "Backed")

		close(release)
		b.see(1, "socks: done")
		b.tell(2, approve)
		b.see(2, "hat: done")
		gloves := b.Say(fake.Message{Place: fake.DM(3), User: 3, Text: "buy gloves"})
		b.see(3, "gloves: done")
		b.fails("restore --replace spool.tar.gz", exitFailure, "another spool process", "stop it")
		b.stopDaemon(d)

		b.fails("restore spool.tar.gz", exitFailure, "--replace")
		b.prints("restore --replace spool.tar.gz", "What was there is in", "turns: 2, approvals: 1")
		b.tell(3, "berry")
		b.start("serve")
		b.see(3, "echo: berry")
		b.Redeliver(gloves)
		b.see(1, "restored from a backup")
		b.see(2, "restored from a backup")
		b.tell(2, approve)
		for user := 1; user <= 3; user++ {
			b.ask(user, "cherry")
		}
		b.orderedOnce("socks", "hat", "gloves")
		b.holds(b.model.Requests()[len(b.model.Requests())-1].Raw, "echo: apple", "!gloves")
		b.holds(b.room.Text(fake.DM(1)), "socks: done")
		b.holds(b.room.Text(fake.DM(2)), "Approved", "!Withdrawn")
	})
}

func TestRestoreResumesAStoppedDaemonsWork(t *testing.T) {
	b := newBot(t, "slack")
	b.configure("", "approval: true", nil)
	b.model.Script(buying)
	d := b.start("serve")
	approve := b.askApproval(1, "hat")
	b.stopDaemon(d)
	archive, _ := b.run("backup -", "", 0)
	b.must(os.RemoveAll(filepath.Join(b.dir, "data")))
	b.tell(1, approve)
	b.run("restore --resume -", archive, 0)
	b.start("serve")
	b.see(1, "hat: done")
	b.orderedOnce("hat")
}

func TestRestoreAnswersWhatCameAfterTheDaemonStopped(t *testing.T) {
	b := newBot(t, "slack")
	b.configure("", "", nil)
	b.model.Script(buying)
	d := b.start("serve")
	b.ask(1, "apple")
	b.run("backup spool.tar.gz", "", 0)
	b.tell(1, "buy socks")
	b.see(1, "socks: done")
	b.stopDaemon(d)
	stopped := time.Now().Format(time.RFC3339Nano)
	b.fails("restore --stopped 2999-01-01T00:00:00Z spool.tar.gz", exitFailure, "in the past")
	b.tell(1, "buy hat")
	b.run("restore --replace --stopped "+stopped+" spool.tar.gz", "", 0)
	b.start("serve")
	b.see(1, "hat: done")
	b.orderedOnce("socks", "hat")
}

func TestBackupsAreWholeWhileTheDaemonWritesAndAReaderStalls(t *testing.T) {
	b := newBot(t, "slack")
	b.configure("limits: {messages_per_minute: 1000000}", "", nil)
	b.start("serve")
	for i := range 100 { // More than a pipe and a socket hold.
		b.ask(1, fmt.Sprintf("%x", noise(i, 1000)))
	}
	stalled := b.command("backup", "-")
	pipe, err := stalled.StdoutPipe()
	b.must(err)
	b.must(stalled.Start())
	var archive bytes.Buffer
	_, err = io.CopyN(&archive, pipe, 1)
	b.must(err)

	var writers sync.WaitGroup
	for user := 2; user <= 4; user++ {
		writers.Go(func() {
			for i := range 40 {
				b.tell(user, fmt.Sprint("word", i))
			}
		})
	}
	for range 3 {
		b.run("backup spool.tar.gz", "", 0)
		b.prints("restore --check spool.tar.gz", "is sound")
	}
	writers.Wait()
	for user := 2; user <= 4; user++ {
		b.see(user, "echo: word39")
	}

	_, err = io.Copy(&archive, pipe)
	b.must(err)
	b.must(stalled.Wait())
	out, _ := b.run("restore --check -", archive.String(), 0)
	b.holds(out, "threads: 1, turns: 100")
	info, err := os.Stat(filepath.Join(b.dir, "spool.tar.gz"))
	b.must(err)
	if info.Mode() != 0o600 {
		t.Errorf("the backup has the mode %v", info.Mode())
	}
	if left, _ := filepath.Glob(filepath.Join(b.dir, "data", ".*")); len(left) > 0 {
		t.Errorf("the daemon left %v", left)
	}
}

// noise does not compress.
func noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(data)
	return data
}

func TestBackupAndRestoreSayWhatIsWrong(t *testing.T) {
	b := newBot(t, "telegram")
	b.configure("", "", nil)
	b.fails("backup spool.tar.gz", exitFailure, "no store")
	b.fails("backup spool.yaml", exitFailure, "not a backup")
	b.fails("backup gone/spool.tar.gz", exitFailure, "gone")
	b.fails("restore spool.yaml", exitFailure, "not a backup")
	b.fails("restore --resume --stopped x spool.yaml", exitUsage, "--resume")
	b.configure("database_url: postgres://spool:hunter2hunter2@127.0.0.1:1/spool", "", nil)
	b.fails("backup spool.tar.gz", exitFailure, "pg_dump", "!hunter2")
	b.fails("restore spool.yaml", exitFailure, "pg_restore", "!hunter2")
	if left, _ := os.ReadDir(b.dir); len(left) != 1 {
		t.Errorf("they left %v", left)
	}
}
