package slack

import (
	"fmt"
	"testing"
)

var payloads = []struct {
	name, kind, payload string
	want                string // the event's type, or "error"
}{
	{"unknown blocks", "events_api", `{"event":{"type":"message","channel":"C1","ts":"1.2","blocks":[{"type":"actions","elements":[{"type":"hologram"}]}]}}`, "slack.Message"},
	{"another app's metadata", "events_api", `{"event":{"type":"message","channel":"C1","ts":"1.2","metadata":{"event_payload":{"key":{"a":1}}}}}`, "slack.Message"},
	{"message without ts", "events_api", `{"event":{"type":"app_mention","channel":"C1"}}`, "error"},
	{"wrong type", "events_api", `{"event":{"type":"message","channel":7,"ts":"1.2"}}`, "error"},
	{"other event", "events_api", `{"event":{"type":"user_change","user":{"id":"U1"}}}`, "<nil>"},
	{"reaction", "events_api", `{"event":{"type":"reaction_added","user":"U1","reaction":"x","item":{"type":"message","channel":"C1","ts":"1.2"}}}`, "slack.Reaction"},
	{"reaction to a file", "events_api", `{"event":{"type":"reaction_added","user":"U1","reaction":"x","item":{"type":"file"}}}`, "<nil>"},
	{"home tab", "events_api", `{"event":{"type":"app_home_opened","user":"U1","channel":"D1","tab":"home"}}`, "<nil>"},
	{"pane", "events_api", `{"event":{"type":"assistant_thread_started","assistant_thread":{"user_id":"U1","channel_id":"D1","thread_ts":"1.2"}}}`, "slack.Opened"},
	{"no payload", "events_api", ``, "error"},
	{"command", "slash_commands", `{"trigger_id":"t","channel_id":"C1","user_id":"U1","command":"/spool"}`, "slack.Command"},
	{"press", "interactive", `{"type":"block_actions","user":{"id":"U1"},"container":{"channel_id":"C1","message_ts":"1.2"},"actions":[{"type":"button","action_ts":"3.4"}]}`, "slack.Press"},
	{"no action", "interactive", `{"type":"block_actions","actions":[]}`, "<nil>"},
	{"other envelope", "novelty", `{}`, "<nil>"},
}

func TestDecode(t *testing.T) {
	for _, c := range payloads {
		d, err := decode(c.kind, []byte(c.payload))
		got := fmt.Sprintf("%T", d.event)
		if err != nil {
			got = "error"
		}
		if got != c.want {
			t.Errorf("%s: got %s (%v), want %s", c.name, got, err, c.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, c := range payloads {
		f.Add(c.kind, []byte(c.payload))
	}
	f.Fuzz(func(t *testing.T, kind string, payload []byte) {
		d, err := decode(kind, payload)
		if d.event != nil && (err != nil || d.event.chat() == "") {
			t.Errorf("got the event %+v with the error %v", d.event, err)
		}
		if m, ok := d.event.(Message); ok {
			if at := Time(m.TS); at.Unix() > 0 && !Time(timestamp(at)).Equal(at) {
				t.Errorf("the timestamp %q does not survive a round trip", m.TS)
			}
		}
	})
}
