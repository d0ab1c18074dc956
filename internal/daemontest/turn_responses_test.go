package daemontest

import (
	"strings"
	"testing"

	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

func TestResponsesKeepTheirReasoningAcrossStepsRestartsAndTurns(t *testing.T) {
	onAll(t, func(w *world) {
		s, at := gatedRefund("approval: true"), fake.DM(1)
		s.model = "api: responses"
		w.requestRefund(s, at)
		w.crash()
		w.resume()
		w.pressApprove(w.card(at), 1)
		w.see(at, "backend-ok")
		w.ask(at, "thanks")
		if r := w.latestRequest(); !r.Responses || strings.Count(r.Raw, fakemodel.EncryptedReasoning) != 2 {
			w.Errorf("the next turn lacks the reasoning of the call or of the answer: %s", r.Raw)
		}
	})
}

func TestNewDayLeavesTheStartOfTheRequestAsItWas(t *testing.T) {
	onOne(t, func(w *world) {
		s, at := gatedRefund("approval: true"), fake.DM(1)
		s.top = "timezone: Etc/GMT+12"
		w.requestRefund(s, at)
		before := w.latestRequest()
		s.top = "timezone: Etc/GMT-14" // It is always another day there.
		w.restartWith(s)
		w.pressApprove(w.card(at), 1)
		after := w.request("backend-ok")
		if after.System() != before.System() || len(after.Notes) != 2 || after.Notes[0] != before.Notes[0] || !strings.Contains(after.Notes[1], "Etc/GMT-14") {
			w.Errorf("%q with %q became %q with %q", before.System(), before.Notes, after.System(), after.Notes)
		}
	})
}
