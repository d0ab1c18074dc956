package daemontest

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/spool-bot/spool/internal/app"
	"github.com/spool-bot/spool/internal/store/postgres/pgtest"
)

// These take messages through a whole node: shell, store, agent, a model that answers at once over HTTP, and outbox.

const (
	busyChats     = 64
	defaultWindow = 50
)

var (
	stored    = flag.Int("stored", 1_000_000, "the turns in BenchmarkFullStore's store")
	storedDir = flag.String("stored-in", "", "a folder that keeps BenchmarkFullStore's store for the next run")
)

func BenchmarkTurns(b *testing.B) {
	for _, people := range []int{1, busyChats} {
		b.Run(fmt.Sprint("chats=", people), func(b *testing.B) {
			chats := newInstantChat()
			chats.node(b, instantConfig(b, b.TempDir(), instantModel(b), defaultWindow, ""))
			b.ReportAllocs()
			b.ResetTimer()
			b.ReportMetric(float64(b.N)/chats.converse(b, 0, people, b.N).Seconds(), "turns/s")
		})
	}
}

// compare runs two things in turn, so that the machine's moods reach both alike, and reports the ratio of their medians.
func compare(b *testing.B, name string, rounds int, small, large func(round int) time.Duration) {
	var smalls, larges []time.Duration
	for round := range rounds {
		smalls, larges = append(smalls, small(round)), append(larges, large(round))
	}
	b.ReportMetric(milliseconds(smalls), name+"-base-ms")
	b.ReportMetric(milliseconds(larges)/milliseconds(smalls), name+"-ratio")
}

// milliseconds returns a median.
func milliseconds(all []time.Duration) float64 {
	return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() * 1000
}

// BenchmarkLongThread compares the turns after a thread's 100th with those after another's 10,000th.
func BenchmarkLongThread(b *testing.B) {
	chats := newInstantChat()
	chats.node(b, instantConfig(b, b.TempDir(), instantModel(b), defaultWindow, ""))
	chats.converse(b, 0, 1, 100)
	chats.converse(b, 1, 1, 10_000)
	for b.Loop() {
		compare(b, "turn", 200,
			func(int) time.Duration { return chats.converse(b, 0, 1, 1) },
			func(int) time.Duration { return chats.converse(b, 1, 1, 1) })
	}
}

// BenchmarkFullStore compares a store of many turns with a new one, and times its start.
func BenchmarkFullStore(b *testing.B) {
	const turnsEach, fillers = 10, 500
	model := instantModel(b)
	cfg := instantConfig(b, cmp.Or(*storedDir, b.TempDir()), model, defaultWindow, "")
	_, missing := os.Stat(app.StorePath(cfg))
	full, empty := newInstantChat(), newInstantChat()
	stop := full.node(b, cfg)
	for first := 0; missing != nil && first < *stored/turnsEach; first += fillers {
		full.converse(b, first, fillers, fillers*turnsEach)
	}
	empty.node(b, instantConfig(b, b.TempDir(), model, defaultWindow, ""))

	// Each round has people who have not written before.
	newcomer := int(time.Now().UnixMicro() % 1e9 * 1e3)
	for b.Loop() {
		var starts []time.Duration
		for range 5 {
			stop()
			began := time.Now()
			stop = full.node(b, cfg)
			starts = append(starts, time.Since(began))
		}
		b.ReportMetric(milliseconds(starts), "start-ms")
		for name, load := range map[string]struct{ rounds, people, turns int }{"alone": {200, 1, 1}, "busy": {11, busyChats, busyChats * turnsEach}} {
			on := func(chats *instantChat) func(int) time.Duration {
				return func(int) time.Duration {
					newcomer += load.people
					return chats.converse(b, newcomer, load.people, load.turns)
				}
			}
			compare(b, name, load.rounds, on(empty), on(full))
		}
	}
}

// BenchmarkClusterTurns has busy chats on PostgreSQL. The counts of commits and of log need the server to themselves.
func BenchmarkClusterTurns(b *testing.B) {
	for _, nodes := range []int{1, 3} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			url, chats := pgtest.URL(b), newInstantChat()
			cfg := instantConfig(b, b.TempDir(), instantModel(b), 10, fmt.Sprintf("database_url: %q", url))
			cfg.Channels["chat"].Webhook = true // Every node listens.
			for range nodes {
				chats.node(b, cfg)
			}
			const counters = `SELECT txid_current(), (pg_current_wal_insert_lsn() - '0/0')::bigint`
			var before, after struct{ commits, log int64 }
			pgtest.Exec(b, url, counters, &before.commits, &before.log)
			b.ResetTimer()
			took := chats.converse(b, 0, busyChats, b.N)
			b.StopTimer()
			pgtest.Exec(b, url, counters, &after.commits, &after.log)
			b.ReportMetric(float64(b.N)/took.Seconds(), "turns/s")
			b.ReportMetric(float64(after.commits-before.commits)/float64(b.N), "commits/turn")
			b.ReportMetric(float64(after.log-before.log)/float64(b.N), "WAL-B/turn")
		})
	}
}
