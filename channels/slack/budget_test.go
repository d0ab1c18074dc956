package slack

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/spool-bot/spool/config"
)

func TestCatchingUpLeavesCallsForLiveMessages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, began := history{Client: &Client{cfg: &config.Channel{Pacing: true}}}, time.Now()
		for range 2*sweepCalls + 1 {
			h.AwaitSpare(t.Context())
			if err := h.budget.spend("conversations.history"); err != nil {
				t.Fatal(err)
			}
		}
		if took := time.Since(began); took != 2*time.Minute {
			t.Errorf("one call more than two minutes allow took %v", took)
		}
	})
}
