//go:build unix

package main

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

var typedApproval = regexp.MustCompile(`!approve \w+`)

var killSeed = flag.Uint64("kill.seed", 1, "chooses the moments of TestKillLosesNoMessageAndRepeatsNoSideEffect")

func TestKillLosesNoMessageAndRepeatsNoSideEffect(t *testing.T) {
	// After more kills than three, a turn could rightly be failed as their cause.
	const users, each, kills = 3, 5, 3
	onEachPlatform(t, func(b *bot, platform string) {
		// A moment is the nth request that the daemon makes of the model, the shop or the chat, and a short while more.
		var countdown atomic.Int64
		due := make(chan struct{}, 1)
		tick := func() {
			if countdown.Add(-1) == 0 {
				due <- struct{}{}
			}
		}
		b.configure("", "", tick)
		b.model.Script(func(r fakemodel.Request) fakemodel.Reply { tick(); return buying(r) })
		b.room.Inject(func(fake.Post) fake.Fault { tick(); return fake.NoFault })
		d := b.start("serve")
		for user := 1; user <= users; user++ {
			b.ask(user, "hello") // Discord cannot catch up on a first direct message.
		}

		random := rand.New(rand.NewPCG(*killSeed, uint64(len(platform))))
		item := func(user, n int) string { return fmt.Sprintf("item%dx%d", user, n) }
		for kill := range kills {
			countdown.Store(1 + random.Int64N(users*each))
			if kill > 0 {
				d = b.launch("serve")
			}
			// Each round brings work enough to reach its moment. Some is written while the daemon is down.
			for i := range users * each {
				b.tell(1+i%users, "buy "+item(1+i%users, 100+kill*each+i/users))
			}
			select {
			case <-due:
			case <-d.ended:
			}
			time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond)
			b.must(d.Process.Kill())
			b.awaitExit(d, -1)
		}

		b.start("serve")
		for user := 1; user <= users; user++ {
			b.ask(user, "goodbye")
			var items []string
			for n := range kills * each {
				items = append(items, item(user, 100+n))
			}
			b.checkAnswers(b.room.Text(fake.DM(user)), items, platform == "telegram")
		}
	})
}

// checkAnswers checks that each item was answered in order, and ordered once or else reported as unsure.
func (b *bot) checkAnswers(text string, items []string, mayRepeatPosts bool) {
	b.Helper()
	previous := 0
	for _, item := range items {
		answers, orders, at := strings.Count(text, item+": "), strings.Count(b.orders.String(), item), strings.Index(text, item+": ")
		unsure := strings.Contains(text, item+": unsure") && strings.Contains(text, "The outcome of order is unknown")
		if answers == 0 || answers > 1 && !mayRepeatPosts || at < previous || orders > 1 || orders == 0 && !unsure {
			b.Errorf("%s was ordered %d times and answered %d times in:\n%s", item, orders, answers, text)
		}
		previous = at
	}
}

func TestSIGTERMLetsARunningTurnFinish(t *testing.T) {
	b, release := newBot(t, "slack"), make(chan struct{})
	b.configure("shutdown_timeout: 2m", "", nil)
	b.model.Script(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Reply{Text: "finished", Wait: release} })
	d := b.start("serve")
	b.tell(1, "go")
	b.model.Await(t, "the model is asked", func() bool { return len(b.model.Requests()) > 0 })
	b.must(d.Process.Signal(syscall.SIGTERM))
	b.room.Await(t, "the bot stops listening", func() bool { return !b.room.Connected() })
	close(release)
	b.awaitExit(d, 0)
	b.holds(b.room.Text(fake.DM(1)), "finished")
}

func TestSIGTERMLeavesTheRestToTheNextStart(t *testing.T) {
	b := newBot(t, "telegram")
	b.configure("shutdown_timeout: 10ms", "", nil)
	b.model.Script(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Reply{Wait: make(chan struct{})} })
	d := b.start("serve")
	b.tell(1, "apple")
	b.tell(1, "berry")
	b.model.Await(t, "the model is asked", func() bool { return len(b.model.Requests()) > 0 })
	b.must(d.Process.Signal(syscall.SIGTERM))
	b.awaitExit(d, 0)

	b.model.Script(buying)
	b.start("serve")
	b.see(1, "berry")
	if text := b.room.Text(fake.DM(1)); text != "echo: apple\necho: berry" {
		t.Errorf("the chat shows %q", text)
	}
}

func TestSecondDaemonOnTheSameStoreSaysSo(t *testing.T) {
	b := newBot(t, "telegram")
	b.configure("", "", nil)
	b.start("serve")
	b.fails("serve", exitFailure, "another spool process", "spool.db")
	b.ask(1, "apple")
	b.prints("threads list", "chat:"+b.ChatID(fake.DM(1)))
}

func TestDaemonExitsWhenItsOnlyTokenIsRejected(t *testing.T) {
	onEachPlatform(t, func(b *bot, _ string) {
		b.configure("", "", nil)
		b.Revoke()
		b.awaitExit(b.launch("serve"), exitFailure)
		b.holds(b.log.String(), "spool: channel chat:", "token")
	})
}

func TestDaemonReportsItsHealthAndLogsJSON(t *testing.T) {
	b := newBot(t, "telegram")
	b.configure("http: {listen: \"127.0.0.1:0\"}\nlog: {format: json}", "", nil)
	b.start()
	b.ask(1, "apple")
	address := regexp.MustCompile(`"msg":"listening","address":"([^"]+)"`)
	b.log.Await(t, "the address is logged", func() bool { return address.MatchString(b.log.String()) })
	resp, err := http.Get("http://" + address.FindStringSubmatch(b.log.String())[1] + "/healthz")
	b.must(err)
	defer resp.Body.Close()
	if body, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusOK || string(body) != "ok\n" {
		t.Errorf("/healthz answers %s: %s", resp.Status, body)
	}
}

func TestBotStartsFromVariablesAlone(t *testing.T) {
	onEachPlatform(t, func(b *bot, platform string) {
		for _, setting := range regexp.MustCompile(`(\w+): "(.*?)"`).FindAllStringSubmatch(b.Settings(), -1) {
			if setting[1] == "token" {
				setting[1] = "bot_token"
			}
			b.env = append(b.env, strings.ToUpper(platform+"_"+setting[1])+"="+setting[2])
		}
		b.env = append(b.env, "SPOOL_ALLOW_USERS="+b.UserID(1))
		b.fails("", exitFailure, "there is no model") // A daemon never falls back to the script.

		b.env = append(b.env, "OPENAI_BASE_URL="+b.model.URL(), "OPENAI_API_KEY="+fakemodel.Key)
		b.start()
		b.ask(1, "apple")
		b.tell(2, "berry")
		b.see(2, "not on this bot's list")
	})
}

func TestStoreIsReadWithAndWithoutTheDaemon(t *testing.T) {
	b := newBot(t, "slack")
	b.configure("", fmt.Sprintf(`approval: {approvers: ["chat:%s"]}`, b.UserID(2)), nil)
	b.fails("audit", exitFailure, "there is no store")
	b.model.Script(buying)
	d := b.start("serve")
	b.ask(3, "apple")
	b.tell(1, "buy socks")
	b.see(1, "!approve")
	asker, approver, other := "chat:"+b.UserID(1), "chat:"+b.UserID(2), "chat:"+b.UserID(3)
	thread := "chat:" + b.ChatID(fake.DM(1))
	b.prints("audit", asker, "order", "not run", "open")
	b.fails("threads delete "+thread, exitFailure, "unfinished turns")
	b.tell(2, typedApproval.FindString(b.room.Text(fake.DM(1))))
	b.see(1, "socks: done")

	reports := func() {
		t.Helper()
		b.prints("audit", asker, approver, "order", "approved", `{"item":"socks"}`)
		b.prints("audit --json", `"asker":"`+asker, `"by":"`+approver, `"side_effect":true,"outcome":"done"`)
		b.prints("audit --user "+other, "!order")
		b.prints("usage", asker, other, "channel", "assistant")
		b.prints("usage --json --every month --by user --user "+asker, `"cost":`, "!"+other, "!assistant")
		b.prints("usage --by turn", "turn")
		b.prints("threads list --user "+asker, thread, "!"+b.ChatID(fake.DM(3)))
		b.prints("threads show "+thread, "buy socks", "socks: done", "!apple")
		b.prints("threads export", "shipped", "apple")
		b.fails("threads show chat:nothing", exitFailure, "no stored thread")
	}
	reports()
	b.must(d.Process.Kill()) // Its socket is left behind.
	b.awaitExit(d, -1)
	reports()

	b.prints("threads delete "+thread, "erased")
	b.start("serve")
	b.prints("threads delete --user "+other, "erased")
	b.prints("threads export", "!socks", "!apple")
	b.ask(3, "berry")
	requests := b.model.Requests()
	b.holds(requests[len(requests)-1].Raw, "!apple")
}
