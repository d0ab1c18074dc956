package daemontest

import (
	"testing"

	"github.com/spool-bot/spool/internal/fake"
)

func TestOnePersonLeavesRoomInASharedBacklog(t *testing.T) {
	onAll(t, func(w *world) {
		release := w.holdApple()
		w.start(setup{top: "limits: {backlog: 3}"})
		place := fake.Thread(1)
		for _, word := range []string{"apple", "berry", "cherry"} {
			w.Say(fake.Message{Place: place, User: 1, Text: word, Mention: true})
		}
		w.see(place, "2 messages are already waiting")
		w.Say(fake.Message{Place: place, User: 2, Text: "damson", Mention: true})
		w.Say(fake.Message{Place: place, User: 2, Text: "!status", Mention: true})
		w.see(place, "Queued: 2")
		release()
		w.see(place, "damson")
		w.wantModelAsked(3)
	})
}
