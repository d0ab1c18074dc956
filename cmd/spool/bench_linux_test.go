package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

// These measure the binary from outside, with a plain agent between the fake Telegram and the fake model. Run each once.

var storedIn = flag.String("stored-in", "", "the folder in which internal/daemontest's BenchmarkFullStore has left its store")

// subject is a daemon that is measured.
type subject struct {
	*bot
	daemon  *daemon
	waiting sync.Map // fake.Place: chan struct{}
	// people is the last of those who have written. Each run has its own, as a store may be used again.
	people int
}

func newSubject(b *testing.B, dataDir string) *subject {
	s := &subject{bot: newBot(b, "telegram"), people: int(time.Now().Unix() % 1e6 * 1e3)}
	s.write("spool.yaml", fmt.Sprintf(`
data_dir: %q
http: {listen: "127.0.0.1:0"}
models: {main: {provider: openai, model: m, base_url: %q, api_key: %q}}
agents: {assistant: {instructions: You help a small team.}}
channels: {chat: {%s, pacing: false, allow: {users: ["*"]}}}`, dataDir, s.model.URL(), fakemodel.Key, s.Settings()))
	s.room.Inject(func(p fake.Post) fake.Fault {
		if answered, ok := s.waiting.LoadAndDelete(p.Place); ok {
			close(answered.(chan struct{}))
		}
		return fake.NoFault
	})
	return s
}

// restart kills the daemon, if there is one, and returns how long the next takes to poll.
func (s *subject) restart() time.Duration {
	if s.daemon != nil {
		s.must(s.daemon.Process.Kill())
		s.awaitExit(s.daemon, -1)
	}
	began := time.Now()
	s.daemon = s.start("serve")
	return time.Since(began)
}

// converse has new people each ask some questions, one after the other's answer, and returns how long that took.
func (s *subject) converse(people, questions int) time.Duration {
	var chats sync.WaitGroup
	began := time.Now()
	for range people {
		s.people++
		user := s.people
		chats.Go(func() {
			for range questions {
				answered := make(chan struct{})
				s.waiting.Store(fake.DM(user), answered)
				s.tell(user, "What is the state of my order?")
				select {
				case <-answered:
				case <-s.daemon.ended:
					s.Error("the daemon ended before it answered")
					return
				}
			}
		})
	}
	chats.Wait()
	return time.Since(began)
}

// alone returns how long a question takes when nothing else goes on.
func (s *subject) alone() time.Duration {
	time.Sleep(50 * time.Millisecond)
	return s.converse(1, 1)
}

// mebibytes returns a figure of the daemon's memory, such as VmRSS.
func (s *subject) mebibytes(name string) float64 {
	_, rest, _ := strings.Cut(s.proc("status"), name+":")
	kib, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	s.must(err)
	return kib / 1024
}

func (s *subject) cpu() (used time.Duration) {
	_, rest, _ := strings.Cut(s.proc("stat"), ") ")
	for _, field := range strings.Fields(rest)[11:13] {
		ticks, err := strconv.Atoi(field)
		s.must(err)
		used += time.Duration(ticks) * 10 * time.Millisecond
	}
	return used
}

func (s *subject) proc(file string) string {
	data, err := os.ReadFile(fmt.Sprint("/proc/", s.daemon.Process.Pid, "/", file))
	s.must(err)
	return string(data)
}

// medians measures some things in turn, so that the machine's moods reach all alike, and returns the median of each in milliseconds.
func medians(rounds int, measures ...func() time.Duration) (ms []float64) {
	samples := make([][]time.Duration, len(measures))
	for range rounds {
		for i, measure := range measures {
			samples[i] = append(samples[i], measure())
		}
	}
	for _, each := range samples {
		ms = append(ms, slices.Sorted(slices.Values(each))[rounds/2].Seconds()*1000)
	}
	return ms
}

func BenchmarkDaemon(b *testing.B) {
	const chats, each, crowd = 64, 60, 5000
	s := newSubject(b, "data")
	b.ReportMetric(medians(11, s.restart)[0], "start-ms")
	time.Sleep(time.Second)
	b.ReportMetric(s.mebibytes("VmRSS"), "idle-MiB")

	b.ReportMetric(medians(101, s.alone)[0], "latency-ms")
	b.ReportMetric(float64(len(s.model.Requests()[0].Raw)), "request-B")
	b.ReportMetric(s.mebibytes("VmRSS"), "working-MiB")
	b.ReportMetric(s.mebibytes("RssAnon"), "working-anon-MiB")

	before := s.cpu()
	b.ReportMetric(chats*each/s.converse(chats, each).Seconds(), "turns/s")
	b.ReportMetric((s.cpu()-before).Seconds()*1000/(chats*each), "cpu-ms/turn")
	b.ReportMetric(s.mebibytes("VmRSS"), "busy-MiB")

	s.model.Script(func(fakemodel.Request) fakemodel.Reply {
		time.Sleep(3 * time.Second)
		return fakemodel.Reply{Text: "It is on its way."}
	})
	b.ReportMetric(s.converse(crowd, 1).Seconds(), "crowd-s")
	b.ReportMetric(s.mebibytes("VmHWM"), "crowd-MiB")
	time.Sleep(2*time.Minute + 5*time.Second)
	b.ReportMetric(s.mebibytes("VmRSS"), "idle-again-MiB")
	b.ReportMetric(s.mebibytes("RssAnon"), "idle-again-anon-MiB")
}

func BenchmarkFullStore(b *testing.B) {
	if *storedIn == "" {
		b.Skip("it needs -stored-in")
	}
	empty, full := newSubject(b, "data"), newSubject(b, filepath.Join(*storedIn, "data"))
	busy := func(s *subject) func() time.Duration { return func() time.Duration { return s.converse(64, 10) } }
	report := func(name string, ms []float64) {
		b.ReportMetric(ms[1], name+"-ms")
		b.ReportMetric(ms[1]/ms[0], name+"-ratio")
	}
	report("start", medians(11, empty.restart, full.restart))
	report("latency", medians(201, empty.alone, full.alone))
	report("busy", medians(11, busy(empty), busy(full)))
}
