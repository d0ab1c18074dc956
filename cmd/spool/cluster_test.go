//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
	"github.com/spool-bot/spool/internal/store/postgres/pgtest"
)

func clusterSettings(url, lease string) string {
	return fmt.Sprintf("database_url: %q\ncluster: {lease: %s}\nhttp: {listen: \"127.0.0.1:0\"}\n", url, lease)
}

// awaitLog waits until the daemons have logged a text so many times.
func (b *bot) awaitLog(text string, times int) {
	b.Helper()
	b.log.Await(b, fmt.Sprintf("%q is logged %d times", text, times), func() bool { return strings.Count(b.log.String(), text) >= times })
}

// join starts one more node, and returns it with its listener's address.
func (b *bot) join() (d *daemon, address string) {
	b.Helper()
	before := strings.Count(b.log.String(), "msg=serving")
	d = b.launch("serve")
	b.awaitLog("msg=serving", before+1)
	return d, regexp.MustCompile(`msg=listening address=(\S+)`).FindAllStringSubmatch(b.log.String(), -1)[before][1]
}

// awaitReadiness asks a node until /readyz gives a status, and returns the body.
func (b *bot) awaitReadiness(address string, status int) string {
	b.Helper()
	for ; ; time.Sleep(20 * time.Millisecond) {
		resp, err := http.Get("http://" + address + "/readyz")
		b.must(err)
		body, err := io.ReadAll(resp.Body)
		b.must(err)
		b.must(resp.Body.Close())
		if resp.StatusCode == status {
			return string(body)
		}
	}
}

func TestAFrozenNodeIsTakenOverAndCommitsNothing(t *testing.T) {
	onEachPlatform(t, func(b *bot, _ string) {
		ordering, thawed := make(chan struct{}, 9), make(chan struct{})
		thaw := sync.OnceFunc(func() { close(thawed) })
		defer thaw()
		b.configure(clusterSettings(pgtest.URL(b), "3s"), "", func() { ordering <- struct{}{}; <-thawed })
		b.model.Script(buying)
		frozen, address := b.join()
		b.room.Await(b, "the bot connects", b.room.Connected)
		b.tell(1, "buy tea")
		<-ordering
		b.must(frozen.Process.Signal(syscall.SIGSTOP))
		b.Disconnect() // As the platform does, once its heartbeats go unanswered.

		other, _ := b.join()
		b.see(1, "tea: unsure")
		b.room.Await(b, "the other node connects", b.room.Connected)
		thaw() // The frozen node wakes to the shop's answer.
		b.must(frozen.Process.Signal(syscall.SIGCONT))
		b.awaitLog("turn left unfinished", 1)
		b.awaitReadiness(address, http.StatusOK)

		b.must(other.Process.Signal(syscall.SIGTERM))
		<-other.ended
		b.ask(1, "again")
		if text := b.room.Text(fake.DM(1)); strings.Count(text, "tea:") != 1 || strings.Count(b.orders.String(), "tea") != 1 {
			b.Errorf("the chat has %q, and the shop %q", text, b.orders.String())
		}
	})
}

func TestNodesCarryOnAfterTheDatabaseHasCrashed(t *testing.T) {
	const users, each = 4, 12
	onEachPlatform(t, func(b *bot, platform string) {
		server := pgtest.NewServer(b)
		var once sync.Once
		busy := make(chan struct{})
		b.configure(clusterSettings(server.URL, "5s"), "", func() {
			if strings.Count(b.orders.String(), "item") >= users*2 {
				once.Do(func() { close(busy) })
			}
		})
		b.model.Script(buying)
		_, first := b.join()
		_, second := b.join()
		b.awaitReadiness(first, http.StatusOK)
		b.awaitReadiness(second, http.StatusOK)
		b.room.Await(b, "the bot connects", b.room.Connected)
		for user := 1; user <= users; user++ {
			b.ask(user, "hello")
		}
		items := map[int][]string{}
		buy := func() {
			for i := range users * each / 2 {
				user := 1 + i%users
				item := fmt.Sprintf("item%dx%d", user, 100+len(items[user]))
				items[user] = append(items[user], item)
				b.tell(user, "buy "+item)
			}
		}

		buy()
		<-busy
		server.Crash()
		buy()
		b.holds(b.awaitReadiness(first, http.StatusServiceUnavailable)+b.awaitReadiness(second, http.StatusServiceUnavailable), "!store: ok")
		b.awaitLog("its lease ran out", 1)
		server.Start()
		b.awaitReadiness(first, http.StatusOK)
		b.awaitReadiness(second, http.StatusOK)
		for user := 1; user <= users; user++ {
			b.ask(user, "goodbye")
			b.checkAnswers(b.room.Text(fake.DM(user)), items[user], platform == "telegram")
		}
	})
}

func TestSIGTERMHandsWorkOverWithoutWaitingForTheLease(t *testing.T) {
	onEachPlatform(t, func(b *bot, _ string) {
		b.configure(clusterSettings(pgtest.URL(b), "1h")+"shutdown_timeout: 1ms", "", nil)
		asked, never := make(chan struct{}, 1), make(chan struct{})
		b.model.Script(func(fakemodel.Request) fakemodel.Reply {
			b.model.Script(buying)
			asked <- struct{}{}
			return fakemodel.Reply{Wait: never}
		})
		leaving, _ := b.join()
		b.room.Await(b, "the bot connects", b.room.Connected)
		b.tell(1, "slow")
		<-asked
		_, standby := b.join()
		b.awaitReadiness(standby, http.StatusOK)
		b.must(leaving.Process.Signal(syscall.SIGTERM))
		b.see(1, "echo: slow")
		b.awaitLog("this node holds the connection", 2)
		b.ask(1, "next")
		<-leaving.ended
		if !leaving.ProcessState.Success() {
			b.Errorf("the node ended with %v", leaving.ProcessState)
		}
	})
}

func TestMigrateCarriesAnOpenApprovalIntoTheDatabase(t *testing.T) {
	b := newBot(t, "telegram")
	database := pgtest.URL(t)
	b.model.Script(buying)
	b.configure("database_url: ${DATABASE_URL:-}", "approval: true", nil)
	b.fails("migrate", 1, "set database_url")
	d := b.start("serve")
	b.tell(1, "buy tea")
	b.see(1, "!approve")

	b.env = append(b.env, "DATABASE_URL="+database)
	b.fails("threads list", 1, "there is no store in it")
	b.fails("migrate", 1, "another spool process is using it")
	b.must(d.Process.Signal(syscall.SIGTERM))
	b.awaitExit(d, 0)
	b.fails("migrate --from none.db", 1, "there is no store to copy")
	b.prints("migrate", "copied ", " 1 approvals", " 1 turns", "The counts agree")
	b.fails("migrate", 1, "not empty")

	b.start("serve")
	b.fails("migrate", 1, "in use")
	b.tell(1, typedApproval.FindString(b.room.Text(fake.DM(1))))
	b.see(1, "tea: done")
	b.prints("audit", "order", "approved")
	b.prints("threads delete chat:"+b.ChatID(fake.DM(1)), "threads erased from: 1")
	b.prints("threads list", "!chat:")
}
