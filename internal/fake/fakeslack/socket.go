package fakeslack

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

const (
	pingEvery    = time.Second
	writeTimeout = 10 * time.Second
)

// socket is a connection of Socket Mode. It is written under the server's lock.
type socket struct {
	conn *websocket.Conn
	// silent is a connection that a middlebox has dropped without telling either end.
	silent bool
}

type envelope struct {
	Type    string `json:"type"`
	ID      string `json:"envelope_id"`
	Payload any    `json:"payload"`
	Retry   int    `json:"retry_attempt"`
}

func (c *socket) write(frame any) {
	if c.silent {
		return
	}
	_ = c.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
	if raw, ok := frame.([]byte); ok {
		_ = c.conn.WriteMessage(websocket.TextMessage, raw)
		return
	}
	_ = c.conn.WriteJSON(frame) // The reader notices a dead connection.
}

func (s *Server) openLink(url.Values) Object {
	return Object{"url": "ws" + strings.TrimPrefix(s.http.URL, "http") + "/link?ticket=" + s.stamp()}
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	s.serving.Add(1)
	defer s.serving.Done()
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	c := &socket{conn: conn}
	conn.SetPongHandler(func(string) error {
		s.locked(func() { s.pongs++ })
		return nil
	})
	s.locked(func() { s.greet(c) })
	done := make(chan struct{})
	defer close(done)
	s.serving.Go(func() { s.ping(c, done) })
	for {
		var ack envelope
		if conn.ReadJSON(&ack) != nil {
			break
		}
		if ack.ID == "" {
			s.room.Violation("an acknowledgement has no envelope_id")
		}
		s.locked(func() { s.unacked = slices.DeleteFunc(s.unacked, func(e envelope) bool { return e.ID == ack.ID }) })
	}
	s.locked(func() {
		s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == c })
		s.room.SetConnected(len(s.sockets) > 0)
	})
}

// greet admits a socket, and sends again the events that were not acknowledged. Presses and commands are not.
func (s *Server) greet(c *socket) {
	if s.closed || s.revoked[appToken] {
		_ = c.conn.Close()
		return
	}
	s.sockets = append(s.sockets, c)
	c.write(Object{"type": "hello", "num_connections": len(s.sockets), "connection_info": Object{"app_id": "A0SPOOL"}})
	s.unacked = slices.DeleteFunc(s.unacked, func(e envelope) bool { return e.Type != "events_api" })
	for i := range s.unacked {
		s.unacked[i].Retry++
		c.write(s.unacked[i])
	}
	s.room.SetConnected(true)
}

func (s *Server) ping(c *socket, done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case <-time.After(pingEvery):
		}
		s.mu.Lock()
		if !c.silent {
			_ = c.conn.WriteControl(websocket.PingMessage, []byte("ping"), time.Now().Add(writeTimeout))
		}
		s.mu.Unlock()
	}
}

// send puts a payload on the newest socket, or queues it for the webhook. Without either it is lost. It needs the lock.
func (s *Server) send(kind string, payload any) {
	e := envelope{Type: kind, ID: "env-" + s.stamp(), Payload: payload}
	switch {
	case len(s.sockets) > 0:
		s.unacked = append(s.unacked, e)
		s.sockets[len(s.sockets)-1].write(e)
	case s.hook != nil && s.route() != "":
		s.unacked = append(s.unacked, e)
		s.hook.Wake()
	}
}

// emit sends an event of the Events API. It needs the lock.
func (s *Server) emit(event Object) {
	if event["event_ts"] == nil {
		event["event_ts"] = s.stamp()
	}
	s.send("events_api", Object{
		"type": "event_callback", "team_id": Team, "api_app_id": "A0SPOOL",
		"event_id": "Ev" + s.stamp(), "event_time": time.Now().Unix(), "event": event,
	})
}

// Emit sends any event of the Events API.
func (s *Server) Emit(event Object) { s.locked(func() { s.emit(event) }) }

// Garble implements [fake.Platform].
func (s *Server) Garble() {
	s.locked(func() {
		for _, c := range s.sockets {
			c.write([]byte(`{"type": "events_api", "payload": {`))
		}
		s.emit(Object{"type": "message", "channel": []int{1}, "text": Object{}})
	})
}

// Disconnect implements [fake.Platform].
func (s *Server) Disconnect() {
	s.locked(func() {
		for _, c := range s.sockets {
			_ = c.conn.Close()
		}
		s.sockets = nil
		s.hook.Drop()
		s.room.SetConnected(false)
	})
}

// Revoke implements [fake.Platform].
func (s *Server) Revoke() {
	s.locked(func() { s.revoked[botToken], s.revoked[appToken] = true, true })
	s.Disconnect()
	s.Emit(Object{"type": "tokens_revoked", "tokens": Object{"bot": []string{BotUser}}})
}

// RevokeBotToken makes only the bot token invalid. The socket, which belongs to the other, stays.
func (s *Server) RevokeBotToken() { s.locked(func() { s.revoked[botToken] = true }) }

// Silence has the open sockets carry nothing more, pings included, though they stay open.
func (s *Server) Silence() {
	s.locked(func() {
		for _, c := range s.sockets {
			c.silent = true
		}
	})
}

// Retire announces the end of the open sockets, which go on working.
func (s *Server) Retire(reason string) {
	s.locked(func() {
		for _, c := range s.sockets {
			c.write(Object{"type": "disconnect", "reason": reason})
		}
	})
}

// Sockets counts the open sockets.
func (s *Server) Sockets() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sockets)
}

// Unacked counts the envelopes that await an acknowledgement.
func (s *Server) Unacked() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.unacked)
}

// Pongs counts the pings that were answered.
func (s *Server) Pongs() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pongs
}
