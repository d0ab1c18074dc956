package app

import (
	"testing"

	"github.com/spool-bot/spool/internal/fake"
)

func TestAnswersWhereItWasAsked(t *testing.T) {
	onAll(t, func(w *world) {
		w.start(setup{})
		w.ask(fake.DM(1), "apple")
		w.ask(fake.Thread(2), "berry")
		w.drain()
		w.crash()
		w.resume()
		w.ask(fake.DM(1), "cherry")
		w.shown(fake.DM(1), "apple", 1)
		w.shown(fake.DM(1), "berry", 0)
		w.shown(fake.Thread(0), "berry", 0)
	})
}
