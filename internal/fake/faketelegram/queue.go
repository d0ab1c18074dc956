package faketelegram

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/spool-bot/spool/internal/fake"
)

// queue is the updates that the bot has not confirmed, and who is polling for them.
type queue struct {
	lastUpdate int64
	pending    []Object
	kinds      []string // allowed_updates, which lasts from poll to poll
	conn       net.Conn // of the latest poll
	wake       chan bool
	webhook    webhook
	hook       *fake.Hook // nil unless the bot is to use a webhook
}

// Push queues an update of a kind, such as "message", unless the bot has asked not to get those.
func (s *Server) Push(kind string, body any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.kinds) > 0 && !slices.Contains(s.kinds, kind) || len(s.kinds) == 0 && kind == "message_reaction" {
		return
	}
	s.lastUpdate++
	s.pending = append(s.pending, Object{"update_id": s.lastUpdate, kind: body})
	s.endPoll(false)
	s.hook.Wake()
}

// Pending counts the updates that the bot has not confirmed. The room signals a change.
func (s *Server) Pending() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.pending)
}

// RestartIDs numbers updates from 1 again, as may happen after an idle week.
func (s *Server) RestartIDs() { s.locked(func() { s.lastUpdate = 0 }) }

// Disconnect implements [fake.Platform].
func (s *Server) Disconnect() {
	s.locked(func() {
		s.conn = nil
		s.hook.Drop()
		s.room.SetConnected(false)
	})
	s.http.CloseClientConnections()
}

func (s *Server) connChanged(conn net.Conn, state http.ConnState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if state == http.StateClosed && conn == s.conn {
		s.room.SetConnected(false)
	}
}

// endPoll wakes the poll that is being held, if any.
func (q *queue) endPoll(conflict bool) {
	if q.wake != nil {
		q.wake <- conflict
		q.wake = nil
	}
}

func (q *queue) batch() []Object { return append([]Object{}, q.pending[:min(100, len(q.pending))]...) }

func (s *Server) poll(ctx context.Context, r Request) (any, *refusal) {
	offset, _ := strconv.ParseInt(r.Params.Get("offset"), 10, 64)
	timeout, _ := strconv.Atoi(r.Params.Get("timeout"))
	var kinds []string
	if r.Params.Has("allowed_updates") && json.Unmarshal([]byte(r.Params.Get("allowed_updates")), &kinds) != nil {
		return nil, s.malformed(r, "allowed_updates is no list of strings")
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.revoked || ctx.Err() != nil {
		panic(http.ErrAbortHandler)
	}
	if s.webhook.url != "" {
		return nil, &refusal{code: http.StatusConflict, description: "Conflict: can't use getUpdates method while webhook is active"}
	}
	if kinds != nil {
		s.kinds = kinds
	}
	if offset < 0 {
		s.pending = s.pending[max(0, len(s.pending)+int(offset)):]
	}
	s.pending = slices.DeleteFunc(s.pending, func(u Object) bool { return u["update_id"].(int64) < offset })
	s.endPoll(true)
	s.conn = ctx.Value(connKey{}).(net.Conn)
	s.room.SetConnected(true)
	if len(s.pending) > 0 || timeout <= 0 {
		return s.batch(), nil
	}

	wake, conflict := make(chan bool, 1), false
	s.wake = wake
	s.mu.Unlock()
	select {
	case conflict = <-wake:
	case <-time.After(time.Duration(min(timeout, 50)) * time.Second):
	case <-ctx.Done():
	}
	s.mu.Lock()
	if conflict {
		return nil, &refusal{code: http.StatusConflict, description: "Conflict: terminated by other getUpdates request"}
	}
	s.pending = slices.DeleteFunc(s.pending, func(u Object) bool { return u["update_id"].(int64) < offset })
	return s.batch(), nil
}
