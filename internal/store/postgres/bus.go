package postgres

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// maxChunk keeps a notification under PostgreSQL's 8,000 bytes.
	maxChunk = 7900
	// maxQueued bounds the messages that wait to be sent.
	maxQueued = 4096
	// gatherFor is the least time between two sendings. Under load, wake-ups merge meanwhile.
	gatherFor = 5 * time.Millisecond

	// The store's own topics.
	wakeTopic = "\x00wake"
	stopTopic = "\x00stop"
)

type message struct{ topic, payload string }

// bus carries messages to the other processes. They are sent apart from the commits
// that cause them, since a NOTIFY makes all commits that have one wait for each other's sync.
type bus struct {
	// channel is the schema's own, as a database has one set of them.
	channel string
	filled  chan struct{}

	mu     sync.Mutex
	queued []message
}

// Publish implements [store.Bus]. It does not wait for the database.
func (s *Store) Publish(_ context.Context, topic, payload string) error {
	s.Deliver(topic, payload)
	m := message{topic, payload}
	s.bus.mu.Lock()
	defer s.bus.mu.Unlock()
	if topic == wakeTopic && slices.Contains(s.bus.queued, m) {
		return nil
	} else if len(s.bus.queued) == maxQueued {
		return errors.New("too many messages are waiting for the other nodes")
	}
	s.bus.queued = append(s.bus.queued, m)
	signal(s.bus.filled)
	return nil
}

// wake wakes those who wait for an event, on every node. Like stop, it leaves a failure to the patrol.
func (s *Store) wake(event string) { _ = s.Publish(s.life, wakeTopic, event) }

// stop interrupts a claimed turn, on whichever node has it.
func (s *Store) stop(fence uint64) { _ = s.Publish(s.life, stopTopic, strconv.FormatUint(fence, 10)) }

func (s *Store) startBus(ctx context.Context) error {
	s.Subscribe(wakeTopic, s.wakeups.notify)
	s.Subscribe(stopTopic, func(payload string) {
		if fence, err := strconv.ParseUint(payload, 10, 64); err == nil {
			s.claims.stop(fence)
		}
	})
	s.bus.filled = make(chan struct{}, 1)
	if err := s.pool.QueryRow(ctx, `SELECT 'spool_' || 'nodes'::regclass::oid`).Scan(&s.bus.channel); err != nil {
		return err
	}
	conn, err := s.listen(ctx)
	if err != nil {
		return err
	}
	s.running.Go(func() { s.keepListening(conn) })
	s.running.Go(s.keepSending)
	return nil
}

func (s *Store) keepSending() {
	for s.pause(gatherFor) {
		select {
		case <-s.bus.filled:
			if err := s.read(s.life, s.notify); err != nil && s.life.Err() == nil {
				s.log.Debug("cannot notify the other nodes", "err", err)
			}
		case <-s.life.Done():
		}
	}
}

// notify sends what is queued, as lines of "topic payload" in base64. The text is cut into
// notifications of "node chunks-left chunk". Those of one transaction arrive together and in order.
func (s *Store) notify(t *tx) {
	s.bus.mu.Lock()
	queued := s.bus.queued
	s.bus.queued = nil
	s.bus.mu.Unlock()

	var text []byte
	for _, m := range queued {
		text = append(base64.StdEncoding.AppendEncode(text, []byte(m.topic)), ' ')
		text = append(base64.StdEncoding.AppendEncode(text, []byte(m.payload)), '\n')
	}
	chunks := slices.Collect(slices.Chunk(text, maxChunk))
	for i, chunk := range chunks {
		t.batch.Queue(`SELECT pg_notify($1, $2)`, s.bus.channel, fmt.Sprintf("%d %d %s", s.node, len(chunks)-1-i, chunk))
	}
}

func (s *Store) listen(ctx context.Context) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, "LISTEN "+s.bus.channel); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn, nil
}

func (s *Store) keepListening(conn *pgx.Conn) {
	for {
		err := s.receive(conn)
		_ = conn.Close(s.life)
		for err != nil {
			if !s.pause(reconnectAfter) {
				return
			}
			conn, err = s.listen(s.life)
		}
		s.wakeups.notify(allEvents)
	}
}

// receive delivers the other processes' messages until the connection fails.
func (s *Store) receive(conn *pgx.Conn) error {
	var text strings.Builder
	self := strconv.FormatInt(s.node, 10)
	for {
		ctx, cancel := context.WithTimeout(s.life, queryTimeout)
		n, err := conn.WaitForNotification(ctx)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) { // Silence may be a connection that is gone.
			ctx, cancel := context.WithTimeout(s.life, briefTimeout)
			err = conn.Ping(ctx)
			cancel()
		}
		if err != nil {
			return err
		} else if n == nil {
			continue
		}
		node, rest, _ := strings.Cut(n.Payload, " ")
		left, chunk, _ := strings.Cut(rest, " ")
		if node == self {
			continue
		}
		text.WriteString(chunk)
		if left == "0" {
			s.deliverLines(text.String())
			text.Reset()
		}
	}
}

func (s *Store) deliverLines(text string) {
	for line := range strings.Lines(text) {
		first, second, _ := strings.Cut(line, " ")
		topic, err := base64.StdEncoding.DecodeString(first)
		payload, other := base64.StdEncoding.DecodeString(second)
		if err == nil && other == nil {
			s.Deliver(string(topic), string(payload))
		}
	}
}
