package channels

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const catchUp = time.Hour

// bot is a feed with its surroundings: it is the State, the History and the log.
type bot struct {
	State // for List, which a feed never calls

	t    *testing.T
	feed *Feed
	ctx  context.Context
	stop func()

	// chats is what Chats lists. It and the hooks change only while the bubble is at rest.
	chats    []string
	onList   func() error
	onReplay func(ctx context.Context, chat string) error

	mu    sync.Mutex
	notes map[string]string
	puts  int
	log   strings.Builder
	done  map[string][]string // by chat
	since time.Time           // of the latest replay
}

// withBot runs a test in a bubble, with a bot that has had its first start.
func withBot(t *testing.T, chats []string, test func(*testing.T, *bot)) {
	synctest.Test(t, func(t *testing.T) {
		b := &bot{t: t, chats: chats, notes: map[string]string{}, done: map[string][]string{}}
		b.start()
		defer func() { b.stop() }()
		test(t, b)
	})
}

func (b *bot) start() {
	ctx, cancel := context.WithCancel(b.t.Context())
	feed, err := OpenFeed(ctx, b, "bot/", catchUp, b, slog.New(slog.NewTextHandler(b, nil)))
	if err != nil {
		b.t.Fatal(err)
	}
	b.feed, b.ctx, b.stop = feed, ctx, func() { cancel(); feed.Wait() }
}

func (b *bot) restartAfter(downtime time.Duration) {
	b.stop()
	time.Sleep(downtime)
	b.start()
	b.connect()
}

// connect makes a connection that follows a gap, which the very first one does not.
func (b *bot) connect() {
	b.feed.firstConnection = false
	b.feed.Connected(b.ctx)
	synctest.Wait()
}

func (b *bot) beatAfter(d time.Duration) time.Time {
	time.Sleep(d)
	b.feed.Alive(b.ctx)
	synctest.Wait()
	return time.Now()
}

func (b *bot) locked(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	f()
}

func (b *bot) Get(_ context.Context, key string) (value string, _ error) {
	b.locked(func() { value = b.notes[key] })
	return value, nil
}

func (b *bot) Put(_ context.Context, key, value string, _ time.Duration) error {
	b.locked(func() { b.notes[key] = value; b.puts++ })
	return nil
}

func (b *bot) Write(line []byte) (int, error) {
	b.locked(func() { b.log.Write(line) })
	return len(line), nil
}

func (b *bot) Chats(context.Context, time.Time) ([]string, error) {
	if b.onList != nil {
		if err := b.onList(); err != nil {
			return nil, err
		}
	}
	return b.chats, nil
}

func (b *bot) Replay(ctx context.Context, chat string, since time.Time) error {
	if b.onReplay != nil {
		if err := b.onReplay(ctx, chat); err != nil {
			return err
		}
	}
	b.locked(func() { b.since = since })
	return b.job(chat, "missed")(ctx)
}

func (b *bot) job(chat, name string) Job {
	return func(context.Context) error {
		b.locked(func() { b.done[chat] = append(b.done[chat], name) })
		return nil
	}
}

func (b *bot) say(chat string) { b.feed.Message(b.ctx, chat, b.job(chat, "live")); synctest.Wait() }

func (b *bot) want(chat string, want ...string) {
	b.t.Helper()
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	if got := b.done[chat]; !slices.Equal(got, want) {
		b.t.Errorf("chat %s had %q, want %q", chat, got, want)
	}
}

func (b *bot) wantSince(want time.Time) {
	b.t.Helper()
	if !b.since.Equal(want) {
		b.t.Errorf("read since %v, want %v", b.since, want)
	}
}

// hold blocks the replay of some chats until release is called.
func (b *bot) hold(chats ...string) (release func()) {
	gate := make(chan struct{})
	b.onReplay = func(ctx context.Context, chat string) error {
		if slices.Contains(chats, chat) {
			select {
			case <-gate:
			case <-ctx.Done():
			}
		}
		return ctx.Err()
	}
	return func() { close(gate) }
}

func TestFeedReadsNothingFromBeforeTheFirstStart(t *testing.T) {
	withBot(t, []string{"a"}, func(t *testing.T, b *bot) {
		first := time.Now()
		b.connect()
		b.wantSince(first)
		b.beatAfter(time.Second)
		b.restartAfter(time.Minute)
		b.wantSince(first)
		if _, now, _ := FirstStart(b.ctx, b, "another bot/"); !now {
			t.Error("another bot shares the first start")
		}
	})
}

func TestFeedPutsWhatWasMissedAheadOfLiveMessages(t *testing.T) {
	withBot(t, []string{"a", "b", "c", "d"}, func(_ *testing.T, b *bot) {
		release := b.hold("a", "b")
		b.connect()
		b.say("a")
		b.say("c")
		b.say("unlisted")
		b.feed.Urgent(b.ctx, "a", b.job("a", "press"))
		b.want("a", "press")
		b.want("c", "missed", "live")
		b.want("unlisted", "missed", "live")
		b.want("d") // Both readers are busy.

		release()
		b.want("a", "press", "missed", "live")
		b.want("c", "missed", "live")
		b.want("d", "missed")
		b.say("later")
		b.want("later", "live")
	})
}

func TestFeedResumesALittleBeforeItsCursor(t *testing.T) {
	withBot(t, []string{"a"}, func(t *testing.T, b *bot) {
		b.connect()
		cursor := b.beatAfter(10 * time.Minute)
		puts := b.puts
		b.beatAfter(cursorEvery / 2)
		if b.puts != puts {
			t.Error("the cursor is stored at every heartbeat")
		}
		b.restartAfter(10 * time.Minute)
		b.wantSince(cursor.Add(-cursorMargin))
	})
}

func TestFeedReportsWhatIsTooOld(t *testing.T) {
	withBot(t, []string{"a"}, func(t *testing.T, b *bot) {
		b.restartAfter(2 * catchUp)
		b.wantSince(time.Now().Add(-catchUp))
		if !strings.Contains(b.log.String(), "older than catch_up") {
			t.Errorf("logged %q", b.log.String())
		}
	})
}

func TestFeedKeepsItsCursorBehindAnUnhandledMessage(t *testing.T) {
	withBot(t, []string{"a"}, func(_ *testing.T, b *bot) {
		b.connect()
		time.Sleep(10 * time.Minute)
		arrived := time.Now()
		b.feed.Message(b.ctx, "a", func(context.Context) error { return errors.New("the disk is full") })
		b.beatAfter(10 * time.Minute)
		b.restartAfter(0)
		b.wantSince(arrived.Add(-cursorMargin))
	})
}

func TestFeedKeepsItsCursorWhileAGapIsOpen(t *testing.T) {
	withBot(t, []string{"a", "b"}, func(_ *testing.T, b *bot) {
		first := time.Now()
		release := b.hold("a")
		b.connect()
		b.beatAfter(10 * time.Minute)
		b.connect()
		b.want("b", "missed", "missed")
		b.wantSince(first)

		release()
		cursor := b.beatAfter(time.Minute)
		b.restartAfter(0)
		b.wantSince(cursor.Add(-cursorMargin))
	})
}

func TestFeedRetriesHistoryUnlessItIsRefused(t *testing.T) {
	withBot(t, []string{"flaky", "closed"}, func(_ *testing.T, b *bot) {
		start := time.Now()
		failFor := func(d time.Duration) error {
			if time.Since(start) < d {
				return errors.New("timeout")
			}
			return nil
		}
		b.onList = func() error { return failFor(time.Minute) }
		b.onReplay = func(_ context.Context, chat string) error {
			if chat == "closed" {
				return &Error{Class: Refused, Err: errors.New("no access")}
			}
			return failFor(3 * time.Minute)
		}
		b.connect()
		b.say("closed")
		b.want("closed", "live")
		time.Sleep(5 * time.Minute)
		b.want("flaky", "missed")
	})
}

func TestFeedThatCannotListChatsCatchesUpWhereSomeoneWrites(t *testing.T) {
	withBot(t, nil, func(_ *testing.T, b *bot) {
		b.onList = func() error { return &Error{Class: Refused, Err: errors.New("missing scope")} }
		b.connect()
		time.Sleep(2 * catchUp)
		b.say("a")
		b.say("a")
		b.want("a", "missed", "live", "live")
		b.wantSince(time.Now().Add(-catchUp))
	})
}

func TestOpenFeedNamesADamagedCursor(t *testing.T) {
	b := &bot{notes: map[string]string{"bot/cursor": "yesterday"}}
	if _, err := OpenFeed(t.Context(), b, "bot/", catchUp, b, nil); err == nil || !strings.Contains(err.Error(), "bot/cursor") {
		t.Errorf("got %v", err)
	}
}

func TestFeedReadsNothingOnAFirstStart(t *testing.T) {
	withBot(t, []string{"a"}, func(_ *testing.T, b *bot) {
		b.feed.Connected(b.ctx)
		b.say("a")
		b.want("a", "live")
		b.feed.Connected(b.ctx)
		b.want("a", "live", "missed")
	})
}

func TestFeedReadsWhatASlowFirstConnectionMissed(t *testing.T) {
	withBot(t, []string{"a"}, func(_ *testing.T, b *bot) {
		time.Sleep(time.Minute)
		b.feed.Connected(b.ctx)
		b.want("a", "missed")
	})
}

func TestFeedLetsLiveMessagesPassAStalledReadAndLosesNothing(t *testing.T) {
	withBot(t, nil, func(_ *testing.T, b *bot) {
		first := time.Now()
		b.hold("a")
		b.onList = func() error { time.Sleep(time.Second); return nil }
		b.connect()
		b.say("a")
		time.Sleep(3 * time.Second)
		b.want("a", "live")
		b.say("a")
		b.want("a", "live", "live")

		b.beatAfter(10 * time.Minute)
		b.stop()
		b.chats, b.onList, b.onReplay = []string{"a"}, nil, nil
		b.restartAfter(0)
		b.want("a", "live", "live", "missed")
		b.wantSince(first)
	})
}
